-- What waits for a person. Each reads a partial index that delivery needs anyway.

-- name: ready
-- CROSS JOIN and "+ 0" make SQLite start from that index, rather than walk all mail by its id.
FROM deliveries d CROSS JOIN messages m
WHERE d.due_at = 0 AND d.agent = :agent AND m.id = d.message;

-- name: mail
SELECT d.message, m.kind, m.purpose, m.expects_reply {alerts.ready} AND m.purpose <> 'notice'
ORDER BY d.message + 0 DESC LIMIT :window;

-- name: notices
SELECT d.message, m.data {alerts.ready} AND m.purpose = 'notice'
ORDER BY d.message + 0 DESC LIMIT :window;

-- name: stopped
SELECT message, agent, changed_at FROM deliveries
WHERE (state = 'held' OR state = 'dead') AND state = :state
ORDER BY changed_at DESC, message DESC LIMIT :window;
