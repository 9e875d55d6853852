-- What agents' turns have used. Pruning leaves it, so a row may outlive the mail that it names.

CREATE TABLE usage (
    agent   TEXT NOT NULL,
    key     TEXT NOT NULL,     -- the claim of a woken turn, or what names a program's report
    at      INTEGER NOT NULL,  -- when it began, or was reported
    message INTEGER,           -- the mail that it handled, with that one's thread and chain
    thread  INTEGER,
    chain   INTEGER,
    request INTEGER,           -- the message to whose cost it belongs
    millis  INTEGER,           -- NULL until a woken turn has ended
    tokens  INTEGER,           -- NULL if not known, like the price
    usd     DOUBLE PRECISION,
    PRIMARY KEY (agent, key)
) WITHOUT ROWID;
CREATE INDEX usage_at ON usage (at);
CREATE INDEX usage_chain ON usage (chain);
CREATE INDEX usage_request ON usage (request);

-- The same, added up for each ten minutes, so that a day's sum does not read each of its turns.
CREATE TABLE usage_totals (
    period      INTEGER NOT NULL,  -- when it begins
    agent       TEXT NOT NULL,
    turns       INTEGER NOT NULL,
    millis      INTEGER NOT NULL,
    tokens      INTEGER NOT NULL,
    usd         DOUBLE PRECISION NOT NULL,
    with_tokens INTEGER NOT NULL,  -- how many of the turns have their tokens, and their price
    with_price  INTEGER NOT NULL,
    PRIMARY KEY (period, agent)
) WITHOUT ROWID;

-- For pruning, which keeps the requests whose results other mail still follows.
CREATE INDEX messages_following ON messages (id) WHERE follows <> '';
