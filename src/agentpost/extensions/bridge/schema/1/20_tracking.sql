-- What the agent-bridge drop-in knows beyond the mail itself.

-- A conversation has an id before its first message begins its thread.
CREATE TABLE conversations (
    id         TEXT PRIMARY KEY,
    source     TEXT NOT NULL,
    target     TEXT NOT NULL,
    max_turns  INTEGER NOT NULL,  -- until there is a thread, which then has the say
    context    TEXT NOT NULL,     -- JSON
    started_at INTEGER NOT NULL,
    ended_at   INTEGER,
    reason     TEXT NOT NULL,
    thread     INTEGER
);

-- What an agent follows: its own mail, or something that it sent by other means.
CREATE TABLE tracked (
    number       INTEGER PRIMARY KEY,
    agent        TEXT NOT NULL,
    run_id       TEXT NOT NULL,     -- the message's id, unless what carried it gave another
    target       TEXT NOT NULL,
    session_key  TEXT NOT NULL,
    message      INTEGER,
    conversation TEXT,
    carried      INTEGER NOT NULL,  -- 1 if the sender delivers it itself
    sent_at      INTEGER NOT NULL,
    retries      INTEGER NOT NULL,
    -- The rest is NULL where the mail tells.
    body         TEXT,
    status       TEXT,
    delivered_at INTEGER,
    replied_at   INTEGER,
    reply        TEXT,
    error        TEXT
);
CREATE INDEX tracked_run ON tracked (agent, run_id);
CREATE INDEX tracked_message ON tracked (message);
CREATE INDEX tracked_conversation ON tracked (conversation) WHERE conversation IS NOT NULL;
