-- What an import needs beside its tables' inserts, which office/admin/tables.py writes.

-- name: any_mail
SELECT id FROM messages ORDER BY id LIMIT 1;

-- name: known
-- rows: messages.id = :id
SELECT sender, recipients, subject, body FROM messages WHERE id = :id;

-- name: complete_history
-- New ids follow the newest event, so every message must have its own.
INSERT INTO events (id, at, type, agent, message, detail)
SELECT id, sent_at, 'sent', sender, id, '' FROM messages m
WHERE id >= :first AND NOT EXISTS (SELECT 1 FROM events e WHERE e.id = m.id);

-- name: newest_event
SELECT coalesce(max(id), 0) FROM events;
