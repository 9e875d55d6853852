-- The process that renews a claim's lease. A row counts only while `token` is the newest claim.
CREATE TABLE keepers (
    agent   TEXT NOT NULL,
    message INTEGER NOT NULL,
    token   TEXT NOT NULL,
    machine TEXT NOT NULL,
    pid     INTEGER NOT NULL,
    excused INTEGER NOT NULL,  -- 1 if it has been given more time since it last renewed
    PRIMARY KEY (agent, message)
) WITHOUT ROWID;
