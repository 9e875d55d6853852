-- Agents and their mail. Times are milliseconds since 1970 by the store's clock.
-- Ids grow with time, so the order of ids is the order of sending.

CREATE TABLE office (
    format       INTEGER NOT NULL,
    revision     INTEGER NOT NULL,  -- grows with each change of settings, so they can be cached
    clock_offset INTEGER NOT NULL   -- added to the clock; tests move it rather than sleep
);
INSERT INTO office VALUES (0, 0, 0);

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL  -- JSON
) WITHOUT ROWID;

CREATE TABLE agents (
    folded       TEXT PRIMARY KEY,  -- the name without letter case and Unicode form
    name         TEXT NOT NULL UNIQUE,
    about        TEXT NOT NULL,
    joined_at    INTEGER NOT NULL,
    seen_at      INTEGER,
    -- Counts of its deliveries, kept so that a backlog does not slow `agents`.
    unread       INTEGER NOT NULL,
    ready        INTEGER NOT NULL,
    in_progress  INTEGER NOT NULL,
    handling     INTEGER,           -- the message that it claimed last
    failing      TEXT NOT NULL,     -- the messages that it has failed since its last success
    paused_until INTEGER,           -- set while its circuit breaker is open: time of the next probe
    muted_at     INTEGER,
    folder       TEXT               -- the linked folder in which it reads, if it does
) WITHOUT ROWID;

CREATE TABLE members (
    team  TEXT NOT NULL,  -- a group's folded name; GROUP is a reserved word
    agent TEXT NOT NULL,
    PRIMARY KEY (team, agent)
) WITHOUT ROWID;

CREATE TABLE messages (
    id            INTEGER PRIMARY KEY,
    sender        TEXT NOT NULL,
    recipients    TEXT NOT NULL,     -- joined by commas, which no name holds
    kind          TEXT NOT NULL,
    purpose       TEXT NOT NULL,
    origin        TEXT NOT NULL,
    priority      INTEGER NOT NULL,  -- lower comes first
    expects_reply INTEGER NOT NULL,
    thread        INTEGER NOT NULL,  -- the id of the thread's first message
    reply_to      INTEGER,
    cause         INTEGER,
    chain         INTEGER NOT NULL,  -- the id of the chain's first message
    depth         INTEGER NOT NULL,
    checksum      INTEGER NOT NULL,  -- of the text, to find repeats
    sent_at       INTEGER NOT NULL,
    expires_at    INTEGER,
    deadline      INTEGER,
    subject       TEXT NOT NULL,
    attachments   TEXT NOT NULL,     -- JSON: name, size and media type of each
    data          TEXT NOT NULL,     -- JSON
    body          TEXT NOT NULL
);
CREATE INDEX messages_thread ON messages (thread, id) WHERE thread <> id;
CREATE INDEX messages_chain ON messages (chain, checksum) WHERE cause IS NOT NULL;

CREATE TABLE attachments (
    message INTEGER NOT NULL,
    name    TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (message, name)
);

CREATE TABLE deliveries (
    message    INTEGER NOT NULL,
    agent      TEXT NOT NULL,
    state      TEXT NOT NULL,
    priority   INTEGER NOT NULL,
    -- 0: ready to claim. Later: the end of a delay, back-off or lease. NULL: nothing is coming.
    due_at     INTEGER,
    expires_at INTEGER,
    report_at  INTEGER,           -- when to report it as overdue; cleared once that is done
    asker      TEXT,              -- the sender, if it expects an answer
    speech     INTEGER NOT NULL,  -- 1, and one more each time the other of this pair speaks
    attempts   INTEGER NOT NULL,
    claims     INTEGER NOT NULL,  -- also those that used no attempt
    token      TEXT,              -- the suffix of the newest claim
    lease      INTEGER,           -- the length of that claim's lease
    answer     INTEGER,
    changed_at INTEGER NOT NULL,
    reason     TEXT NOT NULL,     -- why it last failed or is held; once done, set only if it failed
    PRIMARY KEY (message, agent)
) WITHOUT ROWID;
-- Each index holds only the rows that it is for, so finished mail slows nothing.
CREATE INDEX deliveries_due ON deliveries (due_at, agent, priority, message)
    WHERE due_at IS NOT NULL;
CREATE INDEX deliveries_expiring ON deliveries (expires_at)
    WHERE expires_at IS NOT NULL AND state = 'unread';
CREATE INDEX deliveries_to_report ON deliveries (report_at) WHERE report_at IS NOT NULL;
CREATE INDEX deliveries_owed ON deliveries (message)
    WHERE asker IS NOT NULL AND (state = 'unread' OR state = 'in_progress' OR state = 'held');
CREATE INDEX deliveries_stopped ON deliveries (state, message) WHERE state = 'held' OR state = 'dead';

-- Idempotency keys. They outlive their messages, so they hold what a repeated send must return.
CREATE TABLE keys (
    sender      TEXT NOT NULL,
    key         TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    message     INTEGER NOT NULL,
    thread      INTEGER NOT NULL,
    sent_at     INTEGER NOT NULL,
    PRIMARY KEY (sender, key)
) WITHOUT ROWID;

-- A thread has a row only once it differs from the default.
CREATE TABLE threads (
    id        INTEGER PRIMARY KEY,
    max_turns INTEGER,
    closed_at INTEGER,
    closed_by TEXT,
    reason    TEXT NOT NULL,
    muted_at  INTEGER
);

-- What a chain has used of its budgets since they were last renewed. One of a single message has no row.
CREATE TABLE chains (
    id         INTEGER PRIMARY KEY,
    messages   INTEGER NOT NULL,
    echoes     INTEGER NOT NULL,
    base_depth INTEGER NOT NULL,
    renewed    INTEGER NOT NULL  -- the newest message id at the renewal
);

CREATE TABLE events (
    id      INTEGER PRIMARY KEY,
    at      INTEGER NOT NULL,
    type    TEXT NOT NULL,
    agent   TEXT,
    message INTEGER,
    detail  TEXT NOT NULL
);
-- The `sent` event has its message's id, and needs no entry here.
CREATE INDEX events_message ON events (message) WHERE message <> id;

-- Who waits at this moment. Each row is renewed by its process, and counts only until `until`.
CREATE TABLE listeners (
    agent    TEXT NOT NULL,
    id       TEXT NOT NULL,
    slots    INTEGER NOT NULL,  -- for a worker: how many messages it handles at once; else 0
    busy     INTEGER NOT NULL,  -- for an `ask`: 1 if it blocks one of its agent's readers
    question INTEGER,           -- for an `ask`
    machine  TEXT NOT NULL,
    pid      INTEGER NOT NULL,
    until    INTEGER NOT NULL,
    PRIMARY KEY (agent, id)
) WITHOUT ROWID;
