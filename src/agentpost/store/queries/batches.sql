-- Messages in batches of a bounded size.

-- name: sizes
SELECT id, octet_length(body) + octet_length(data) + CASE WHEN attachments = '[]' THEN 0 ELSE (
    SELECT coalesce(sum(length(a.content)), 0) * :with_files FROM attachments a WHERE a.message = m.id
) END
FROM messages m WHERE id > :after ORDER BY id LIMIT :limit;

-- name: messages
SELECT {messages.columns} FROM messages m WHERE id > :after AND id <= :last ORDER BY id;
