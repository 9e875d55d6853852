-- Which mail belongs to which A2A task. How a task stands is read from that mail alone.

CREATE TABLE a2a_requests (
    message INTEGER PRIMARY KEY,
    task    INTEGER NOT NULL,  -- the id of the task's first message
    client  TEXT NOT NULL,
    agent   TEXT NOT NULL,
    context TEXT NOT NULL      -- the client's own name for the thread, else the thread's id
);
CREATE INDEX a2a_requests_task ON a2a_requests (task);
CREATE INDEX a2a_requests_context ON a2a_requests (client, agent, context, message);
