-- A2A tasks. The joins leave out what has been pruned.

-- name: add
INSERT INTO a2a_requests (message, task, client, agent, context)
VALUES (:message, :task, :client, :agent, :context);

-- name: task_of
SELECT task FROM a2a_requests WHERE message = :message;

-- name: thread_of
SELECT m.thread FROM a2a_requests r JOIN messages m ON m.id = r.message
WHERE r.client = :client AND r.agent = :agent AND r.context = :context
ORDER BY r.message DESC LIMIT 1;

-- name: note
-- Message n is a note of progress on request r, whose message is m.
n.thread = m.thread AND n.thread <> n.id AND n.id > m.id AND n.reply_to = m.id
AND n.purpose = 'progress';

-- name: steps
-- No bodies, so that a check for changes is cheap. `Step` in tasks.py names the columns.
SELECT r.task, r.message, r.context, m.purpose, d.state, d.claims, d.reason, d.changed_at, d.answer,
       CASE WHEN a.data LIKE '%"a2a"%' THEN a.data END, got.state,
       (SELECT max(n.sent_at) FROM messages n WHERE {a2a.note}),
       (SELECT count(*) FROM messages n WHERE {a2a.note})
FROM a2a_requests r
JOIN messages m ON m.id = r.message
JOIN deliveries d ON d.message = r.message AND d.agent = r.agent
LEFT JOIN messages a ON a.id = d.answer
LEFT JOIN deliveries got ON got.message = d.answer AND got.agent = r.client;

-- name: of_task
{a2a.steps} WHERE r.task = :task AND r.client = :client AND r.agent = :agent ORDER BY r.message;

-- name: of_client
{a2a.steps} WHERE r.client = :client AND r.agent = :agent
  AND (CAST(:context AS TEXT) IS NULL OR r.context = :context)
ORDER BY r.message;

-- name: notes
SELECT n.* FROM a2a_requests r JOIN messages m ON m.id = r.message JOIN messages n ON {a2a.note}
WHERE r.task = :task;
