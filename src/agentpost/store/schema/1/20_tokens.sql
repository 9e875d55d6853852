-- Who may use the post office through a server. A token itself is never stored.

CREATE TABLE tokens (
    digest     TEXT PRIMARY KEY,  -- SHA-256, which is enough for 256 random bits
    id         TEXT NOT NULL UNIQUE,
    agent      TEXT,              -- NULL only for an operator's
    operator   INTEGER NOT NULL,
    note       TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    revoked_at INTEGER
) WITHOUT ROWID;
