-- Format 2 of the mail's tables.

-- The oldest format whose programs may still use this store. A step that only adds leaves it alone.
ALTER TABLE office ADD COLUMN oldest_format INTEGER NOT NULL DEFAULT 2;

ALTER TABLE deliveries RENAME COLUMN speech TO half_turn;
-- The end of the delay that its sender asked for, which outlasts a hold.
ALTER TABLE deliveries ADD COLUMN not_before INTEGER;

-- Format 1 had no constraint, so an edited export could bring in what the next one refuses.
UPDATE deliveries SET due_at = NULL WHERE state = 'in_progress' AND due_at = 0;
UPDATE deliveries SET answer = NULL WHERE state <> 'done' AND answer IS NOT NULL;
UPDATE deliveries SET token = NULL WHERE claims = 0 AND token IS NOT NULL;

-- The rows that office/engine/deliveries.py can make, and no others.
ALTER TABLE deliveries ADD CONSTRAINT possible_delivery CHECK (
    (token IS NULL OR claims > 0)
    AND (answer IS NULL OR state = 'done')
    AND CASE state
        WHEN 'unread' THEN TRUE
        WHEN 'in_progress' THEN due_at IS NULL OR due_at > 0
        ELSE due_at IS NULL AND report_at IS NULL
             AND (state = 'done' OR state = 'held' OR state = 'dead' OR state = 'expired'
                  OR state = 'cancelled')
    END
);

-- The request that its sender was working on, if it is a request itself.
ALTER TABLE messages ADD COLUMN parent INTEGER;
CREATE INDEX messages_parent ON messages (parent) WHERE parent IS NOT NULL;
-- The requests whose results it follows, joined by spaces.
ALTER TABLE messages ADD COLUMN follows TEXT NOT NULL DEFAULT '';
-- 1 for an answer from a folder that did not say which request it answers.
ALTER TABLE messages ADD COLUMN guessed INTEGER NOT NULL DEFAULT 0;
-- 1 if it could be part of a loop, and so counts against its chain's budgets.
ALTER TABLE messages ADD COLUMN counted INTEGER NOT NULL DEFAULT 1;

-- The recipient's own request that waits for this mail to be read.
ALTER TABLE deliveries ADD COLUMN serves INTEGER;
-- 1 if only one of the message's recipients is to do it.
ALTER TABLE deliveries ADD COLUMN for_any INTEGER NOT NULL DEFAULT 0;
UPDATE deliveries SET not_before = due_at WHERE due_at > 0 AND state = 'unread' AND claims = 0;

-- What `agent` must hear of before its copy of `parent` has a result. A row goes once its
-- `ending`, an answer or a notice, has been read.
CREATE TABLE awaited (
    request   INTEGER NOT NULL,
    recipient TEXT NOT NULL,  -- empty if any one of them will do
    agent     TEXT NOT NULL,
    parent    INTEGER NOT NULL,
    ending    INTEGER,
    PRIMARY KEY (request, recipient, agent)
) WITHOUT ROWID;
CREATE INDEX awaited_parent ON awaited (parent, agent);

-- `message` is not due until `request` has its result. A row goes when that is decided.
CREATE TABLE prerequisites (
    message INTEGER NOT NULL,
    request INTEGER NOT NULL,
    PRIMARY KEY (message, request)
) WITHOUT ROWID;
CREATE INDEX prerequisites_request ON prerequisites (request);

-- Set from an outage until the agent next handles mail.
ALTER TABLE agents ADD COLUMN down_since INTEGER;
ALTER TABLE agents ADD COLUMN down_reason TEXT NOT NULL DEFAULT '';
-- A retired agent keeps its row, since the history names it.
ALTER TABLE agents ADD COLUMN left_at INTEGER;

-- The size that its first message declared, in place of the rules.
ALTER TABLE chains ADD COLUMN budget INTEGER;
-- The agents to whom mail has come back in it, joined by commas.
ALTER TABLE chains ADD COLUMN revisited TEXT NOT NULL DEFAULT '';

-- For an `ask`: 1 if a question back ends its wait, and that question once it has come.
ALTER TABLE listeners ADD COLUMN yields INTEGER NOT NULL DEFAULT 0;
ALTER TABLE listeners ADD COLUMN asked_back INTEGER;
