-- Searching. Each dialect adds `hits`, `add` and `remove`, for its own index.

-- name: progress
SELECT indexed FROM search_progress;

-- name: set_progress
UPDATE search_progress SET indexed = :indexed;

-- name: behind
SELECT count(*) FROM messages WHERE id > (SELECT indexed FROM search_progress);

-- name: wanted
-- Whether message m meets all that is asked, but for the words.
m.sent_at >= :since AND m.sent_at < :until
AND (CAST(:kind AS TEXT) IS NULL OR m.kind = :kind)
AND (CAST(:agent AS TEXT) IS NULL OR m.sender = :agent
     OR EXISTS (SELECT 1 FROM deliveries d WHERE d.message = m.id AND d.agent = :agent))
AND {messages.readable};

-- name: scan
SELECT m.id FROM messages m WHERE m.id > :above AND m.id < :below AND {search.wanted}
ORDER BY m.id DESC LIMIT :limit;

-- name: candidate
SELECT {messages.columns} FROM messages m WHERE m.id = :id;
