-- Importing and pruning the bridge's tables.

-- name: known_mail
SELECT 1 FROM tracked WHERE message = :message;

-- name: known_run
SELECT 1 FROM tracked
WHERE agent = :agent AND run_id = :run_id AND sent_at = :sent_at AND message IS NULL;

-- name: prune_conversations
DELETE FROM conversations
WHERE (thread IS NOT NULL OR COALESCE(ended_at, started_at) <= :cutoff)
  AND NOT EXISTS (SELECT 1 FROM messages m WHERE m.id = conversations.thread);

-- name: prune_tracked
DELETE FROM tracked WHERE message IS NULL AND COALESCE(replied_at, delivered_at, sent_at) <= :cutoff;
