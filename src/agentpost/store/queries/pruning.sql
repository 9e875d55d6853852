-- Deleting old mail, a whole thread at a time.

-- name: count
SELECT count(*) FROM messages WHERE id < :end;

-- name: window
SELECT count(*), max(id) FROM (
    SELECT id FROM messages WHERE id > :after AND id < :end ORDER BY id LIMIT :limit
) AS next_ones;

-- name: keeps
-- Message m is too new, or one of its deliveries is unfinished or has changed too lately.
(m.sent_at > :cutoff OR EXISTS (
    SELECT 1 FROM deliveries d WHERE d.message = m.id
      AND (d.changed_at > :cutoff OR d.state NOT IN ('done', 'expired', 'cancelled'))));

-- name: finished
-- The threads that begin in the window, and have nothing to keep them.
SELECT m.id, m.chain, (SELECT count(*) FROM messages r WHERE r.thread = m.id AND r.thread <> r.id)
FROM messages m
WHERE m.id > :after AND m.id <= :last AND m.thread = m.id AND NOT {pruning.keeps}
ORDER BY m.id;

-- name: rest
SELECT m.id, m.chain, CASE WHEN {pruning.keeps} THEN 1 ELSE 0 END
FROM messages m WHERE m.thread = :thread AND m.thread <> m.id;

-- name: messages
DELETE FROM messages WHERE id = :message;

-- name: attachments
DELETE FROM attachments WHERE message = :message;

-- name: deliveries
DELETE FROM deliveries WHERE message = :message;

-- name: sent_event
DELETE FROM events WHERE id = :message;

-- name: events
DELETE FROM events WHERE message = :message AND message <> id;

-- name: tracked
DELETE FROM tracked WHERE message = :message;

-- name: a2a_requests
DELETE FROM a2a_requests WHERE message = :message;

-- name: threads
DELETE FROM threads WHERE id = :message;

-- name: chains
DELETE FROM chains WHERE id = :chain
  AND NOT EXISTS (SELECT 1 FROM messages WHERE id = :chain)
  AND NOT EXISTS (SELECT 1 FROM messages WHERE chain = :chain AND cause IS NOT NULL);

-- name: conversations
DELETE FROM conversations
WHERE thread IS NOT NULL AND NOT EXISTS (SELECT 1 FROM messages m WHERE m.id = conversations.thread);

-- name: retry_keys
-- ";" follows ":", so the range is the keys that start with "retry:".
SELECT key, CASE WHEN sent_at <= :cutoff THEN 1 ELSE 0 END FROM keys
WHERE sender = :sender AND key > :after AND key < 'retry;' ORDER BY key LIMIT :limit;

-- name: keys
DELETE FROM keys WHERE sender = :sender AND key = :key;

-- name: newest_event
SELECT coalesce(max(id), 0) FROM events;
