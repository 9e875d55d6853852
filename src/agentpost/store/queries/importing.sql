-- Adds the rows of an export. What the post office has already stays as it is.

-- name: any_mail
SELECT id FROM messages ORDER BY id LIMIT 1;

-- name: known
SELECT sender, recipients, checksum FROM messages WHERE id = :id;

-- name: complete_history
-- New ids follow the newest event, so every message must have its own.
INSERT INTO events
SELECT id, sent_at, 'sent', sender, id, '' FROM messages m
WHERE id >= :first AND NOT EXISTS (SELECT 1 FROM events e WHERE e.id = m.id);

-- name: threads
INSERT INTO threads VALUES (:id, :max_turns, :closed_at, :closed_by, :reason, :muted_at)
ON CONFLICT DO NOTHING;

-- name: chains
INSERT INTO chains VALUES (:id, :messages, :echoes, :base_depth, :renewed) ON CONFLICT DO NOTHING;

-- name: keys
{messages.add_key} ON CONFLICT DO NOTHING;

-- name: events
{events.add} ON CONFLICT DO NOTHING;

-- name: links
INSERT INTO links
VALUES (:id, :path, :format, :machine, :linked, :history_until_ms, :deliver, :notes)
ON CONFLICT DO NOTHING;

-- name: folder_mail
INSERT INTO folder_mail
SELECT id, :box, :name, :digest, :step, :message, :sender, :agent, :since FROM links WHERE id = :link
ON CONFLICT DO NOTHING;

-- name: conversations
INSERT INTO conversations
VALUES (:id, :source, :target, :max_turns, :context, :started_at, :ended_at, :reason, :thread)
ON CONFLICT DO NOTHING;

-- name: tracked
-- Each post office counts its entries from 1, so the number gives way, and only the order is kept.
INSERT INTO tracked
SELECT CASE WHEN last < :number THEN :number ELSE last + 1 END,
       :agent, :run_id, :target, :session_key, CAST(:message AS BIGINT), :conversation, :carried,
       :sent_at, :retries, :body, :status, CAST(:delivered_at AS BIGINT),
       CAST(:replied_at AS BIGINT), :reply, :error
FROM (SELECT coalesce(max(number), 0) AS last FROM tracked) AS so_far
WHERE NOT EXISTS (SELECT 1 FROM tracked WHERE message = CAST(:message AS BIGINT))
  AND NOT EXISTS (
      SELECT 1 FROM tracked
      WHERE agent = :agent AND run_id = :run_id AND sent_at = :sent_at AND message IS NULL);

-- name: a2a_requests
INSERT INTO a2a_requests VALUES (:message, :task, :client, :agent, :context) ON CONFLICT DO NOTHING;

-- name: tokens
INSERT INTO tokens VALUES (:digest, :id, :agent, :operator, :note, :created_at, :revoked_at)
ON CONFLICT DO NOTHING;
