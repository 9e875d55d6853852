-- What requests wait for: their subtasks, their prerequisites, and what their senders add.

-- name: awaited
request, recipient, agent, parent, ending FROM awaited;

-- name: awaited_by
-- rows: awaited.agent = :agent
SELECT {tasks.awaited} WHERE parent = :parent AND agent = :agent ORDER BY request, recipient;

-- name: any_awaited_by
SELECT 1 FROM awaited WHERE parent = :parent AND agent = :agent LIMIT 1;

-- name: awaiting
-- rows: awaited.request = :request
SELECT {tasks.awaited} WHERE request = :request AND recipient = :recipient AND agent = :agent;

-- name: ended_by
-- rows: awaited.request = :request
SELECT {tasks.awaited} WHERE request = :request AND agent = :agent AND ending = :ending;

-- name: await
-- rows: awaited.request = :request, awaited.agent = :agent
INSERT INTO awaited (request, recipient, agent, parent, ending)
VALUES (:request, :recipient, :agent, :parent, :ending)
ON CONFLICT (request, recipient, agent) DO UPDATE SET ending = excluded.ending;

-- name: stop_awaiting
-- rows: awaited.request = :request, awaited.agent = :agent
DELETE FROM awaited WHERE request = :request AND recipient = :recipient AND agent = :agent;

-- name: subtasks_of
SELECT request FROM awaited WHERE parent = :message;

-- name: add_prerequisite
INSERT INTO prerequisites (message, request) VALUES (:message, :request);

-- name: prerequisites_of
SELECT request FROM prerequisites WHERE message = :message;

-- name: followers
SELECT message FROM prerequisites WHERE request = :request ORDER BY message;

-- name: drop_prerequisite
DELETE FROM prerequisites WHERE message = :message AND request = :request;

-- name: followed
-- What the mail that :agent holds under a lease was sent after.
SELECT (SELECT follows FROM messages m WHERE m.id = d.message) FROM {deliveries.claimed};

-- name: children
SELECT {messages.columns} FROM messages m WHERE m.parent = :parent AND {messages.readable}
ORDER BY m.id LIMIT :limit;

-- name: open_in_thread
-- rows: all
SELECT {deliveries.with_message}
WHERE d.message IN {messages.in_thread} AND d.agent = :agent
  AND (d.state = 'unread' OR d.state = 'in_progress');

-- name: welcome_in_thread
{tasks.open_in_thread} AND {wake_policy.welcome} ORDER BY d.message;

-- name: urgent
SELECT {deliveries.with_message}
WHERE d.due_at = 0 AND d.agent = :agent AND d.priority = 0 AND {wake_policy.welcome}
ORDER BY d.message LIMIT :limit;

-- name: open_questions
-- Those with the same words, which a recipient has not ended yet.
SELECT {messages.columns} FROM deliveries d JOIN messages m ON m.id = d.message
WHERE d.asker IS NOT NULL AND (d.state = 'unread' OR d.state = 'in_progress' OR d.state = 'held')
  AND d.state <> 'held' AND d.asker = :sender AND m.recipients = :recipients AND m.kind = :kind
  AND m.checksum = :checksum AND m.body = :body
ORDER BY d.message DESC;

-- name: deferred
-- Each deferred request, with the recipients of each subtask that it waits for.
SELECT w.agent, w.parent, w.recipient, m.recipients, w.ending
FROM awaited w
JOIN deliveries d ON d.message = w.parent AND d.agent = w.agent
JOIN messages m ON m.id = w.request
WHERE d.state = 'in_progress' AND d.lease IS NULL AND d.token IS NOT NULL;

-- name: unfinished_with
-- The mail that would be stranded if :agent left.
SELECT {deliveries.columns} FROM deliveries d
WHERE (d.agent = :agent OR d.asker = :agent)
  AND d.state IN ('unread', 'in_progress', 'held', 'dead')
ORDER BY d.message;
