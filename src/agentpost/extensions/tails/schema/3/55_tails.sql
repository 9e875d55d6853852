-- What turns have said and done. Only the end of each turn is kept, and a message's last few turns.

CREATE TABLE turn_events (
    id      INTEGER PRIMARY KEY,  -- in the order of commits
    at      INTEGER NOT NULL,
    agent   TEXT NOT NULL,
    message INTEGER NOT NULL,     -- the mail that the turn handles
    token   TEXT NOT NULL,        -- of the turn's claim on that mail
    request INTEGER NOT NULL,     -- the request for which it handles that mail, or else that mail
    upto    INTEGER NOT NULL,     -- the size of the turn's events so far, with this one
    type    TEXT NOT NULL,
    label   TEXT NOT NULL,
    text    TEXT NOT NULL
);
CREATE INDEX turn_events_turn ON turn_events (message, agent, token, upto);
CREATE INDEX turn_events_request ON turn_events (request) WHERE request <> message;
CREATE INDEX turn_events_agent ON turn_events (agent, id);
