-- Linked folders, and what the courier has carried. model.py names the columns.

-- A row outlives `unlink`, so that linking the folder again imports nothing twice.
CREATE TABLE links (
    id            INTEGER PRIMARY KEY,
    path          TEXT NOT NULL UNIQUE,
    format        TEXT NOT NULL,
    machine       TEXT NOT NULL,
    linked        INTEGER NOT NULL,
    -- Set until the import has ended: mail written up to this time, by the machine's clock, is history.
    history_until INTEGER,
    deliver       INTEGER NOT NULL,  -- whether history that is unread is delivered after all
    notes         TEXT NOT NULL      -- JSON: see notes.py
);

-- One row for each letter or record, written in the same transaction as its message.
CREATE TABLE folder_mail (
    link    INTEGER NOT NULL,
    box     TEXT NOT NULL,
    name    TEXT NOT NULL,
    digest  TEXT NOT NULL,
    step    TEXT NOT NULL,
    message INTEGER NOT NULL,
    sender  TEXT NOT NULL,
    agent   TEXT NOT NULL,
    since   INTEGER NOT NULL,  -- when it reached its step
    PRIMARY KEY (link, box, name)
);  -- With a rowid, since otherwise SQLite prefers the primary key to the index of steps.
CREATE INDEX folder_mail_step ON folder_mail (link, step, agent);
CREATE INDEX folder_mail_pair ON folder_mail (sender, agent, message);
