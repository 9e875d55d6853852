-- What each agent has stored through its tokens. Day 0 stands for old mail that pruning has kept.
CREATE TABLE quota_use (
    agent   TEXT NOT NULL,
    day     INTEGER NOT NULL,  -- days since 1970, in UTC
    bytes   INTEGER NOT NULL,
    last_at INTEGER NOT NULL,
    PRIMARY KEY (agent, day)
) WITHOUT ROWID;
