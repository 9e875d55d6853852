-- Pauses that a person has ordered, and what an agent runs in.

ALTER TABLE agents ADD COLUMN paused_at INTEGER;
-- The turns that were under way at this time are to stop.
ALTER TABLE agents ADD COLUMN interrupted_at INTEGER;

-- Each is empty while it is not known.
ALTER TABLE agents ADD COLUMN host TEXT NOT NULL DEFAULT '';
ALTER TABLE agents ADD COLUMN model TEXT NOT NULL DEFAULT '';
ALTER TABLE agents ADD COLUMN workdir TEXT NOT NULL DEFAULT '';

-- 'idle', 'working' or 'closed' once a person has had the agent open in a terminal.
ALTER TABLE agents ADD COLUMN terminal TEXT;
-- 1 for an address that exists only for one terminal.
ALTER TABLE agents ADD COLUMN is_terminal INTEGER NOT NULL DEFAULT 0;

-- A copy of what each connected agent was last set up with, for people to read. It grants nothing.
CREATE TABLE agent_roles (
    agent           TEXT PRIMARY KEY,
    instructions    TEXT NOT NULL,
    may_edit        INTEGER,  -- NULL if the host's own settings decide
    may_run         TEXT,     -- the same, or else one command on each line
    mail_tools_only INTEGER NOT NULL,
    approvals       INTEGER NOT NULL
) WITHOUT ROWID;
