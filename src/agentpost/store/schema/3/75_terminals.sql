-- The terminal in which a person has an agent open. Whether it is idle is in `agents.terminal`.
-- A closed terminal with an address of its own keeps its row, so that its session can be resumed.

CREATE TABLE terminals (
    agent       TEXT PRIMARY KEY,
    machine     TEXT NOT NULL,
    handle      TEXT NOT NULL,     -- how its host tells it from the machine's other terminals
    pid         INTEGER NOT NULL,  -- the host's process
    session     TEXT,              -- the host's name for the conversation, once it has one
    project     TEXT NOT NULL,     -- the repository of its folder, or else the folder
    senders     TEXT NOT NULL,     -- who else may wake it: names and @groups, with commas
    wakeable    INTEGER NOT NULL,  -- 0 if its host cannot start a turn in it
    seen_at     INTEGER NOT NULL,  -- its last sign of life, or when it was closed
    watcher     TEXT NOT NULL,     -- who waits for its mail. A newer one takes over
    claims      TEXT NOT NULL,     -- of the mail that its model has in hand, with spaces
    turn        TEXT,              -- the claim of the mail that has started the turn under way
    reminded    INTEGER NOT NULL,  -- 1 once it has been reminded to answer; 2 after a closing line
    corrected   INTEGER NOT NULL,  -- the newest correction that this turn has been told of
    failures    INTEGER NOT NULL,  -- how many turns in a row have failed
    quiet_until INTEGER NOT NULL,  -- it is not woken before this time
    introduced  TEXT NOT NULL      -- a digest of what its session was last told of the others
) WITHOUT ROWID;
