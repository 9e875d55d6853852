-- Deleting old mail, a whole thread at a time.

-- name: old
-- By time and not by id: once the clock has been ahead, ids stay ahead of it.
SELECT count(*), max(id) FROM messages WHERE sent_at <= :cutoff;

-- name: window
SELECT count(*), count(CASE WHEN sent_at <= :cutoff THEN 1 END), max(id) FROM (
    SELECT id, sent_at FROM messages WHERE id > :after AND id <= :last ORDER BY id LIMIT :limit
) AS next_ones;

-- name: is_needed
-- Message m is too new, or one of its deliveries is unfinished or has changed too lately.
(m.sent_at > :cutoff OR EXISTS (
    SELECT 1 FROM deliveries d WHERE d.message = m.id
      AND (d.changed_at > :cutoff OR d.state NOT IN ('done', 'expired', 'cancelled'))));

-- name: finished
-- The threads that begin in the window, and have nothing to keep them.
SELECT m.id, m.chain, m.expects_reply,
       (SELECT count(*) FROM messages r WHERE r.thread = m.id AND r.thread <> r.id)
FROM messages m
WHERE m.id > :after AND m.id <= :last AND m.thread = m.id AND NOT {pruning.is_needed}
ORDER BY m.id;

-- name: rest
SELECT id, chain FROM messages WHERE thread = :thread AND thread <> id;

-- name: needed
SELECT 1 FROM messages m WHERE m.id IN {messages.in_thread} AND {pruning.is_needed} LIMIT 1;

-- name: tied
-- The threads of the parents and of the subtasks of its requests.
SELECT p.thread FROM messages m JOIN messages p ON p.id = m.parent
WHERE m.id IN {messages.in_thread}
UNION ALL
SELECT thread FROM messages WHERE parent IN {messages.in_thread};

-- name: followed
-- The requests whose results are still to come with other mail.
SELECT m.follows FROM messages m WHERE m.follows <> '' AND {pruning.is_needed};

-- name: attachments
DELETE FROM attachments WHERE message = :message;

-- name: deliveries
DELETE FROM deliveries WHERE message = :message;

-- name: sent_event
DELETE FROM events WHERE id = :message;

-- name: events
DELETE FROM events WHERE message = :message AND message <> id;

-- name: chains
DELETE FROM chains WHERE id = :chain
  AND NOT EXISTS (SELECT 1 FROM messages WHERE id = :chain)
  AND NOT EXISTS (SELECT 1 FROM messages WHERE chain = :chain AND cause IS NOT NULL);

-- name: retry_keys
-- ";" follows ":", so the range is the keys that start with "retry:".
SELECT key, CASE WHEN sent_at <= :cutoff THEN 1 ELSE 0 END FROM keys
WHERE sender = :sender AND key > :after AND key < 'retry;' ORDER BY key LIMIT :limit;

-- name: keys
DELETE FROM keys WHERE sender = :sender AND key = :key;
