-- What agents have stored through their tokens.

-- name: used
SELECT COALESCE(sum(CASE WHEN day = :day THEN bytes ELSE 0 END), 0), COALESCE(sum(bytes), 0)
FROM quota_use WHERE agent = :agent;

-- name: add
INSERT INTO quota_use (agent, day, bytes, last_at) VALUES (:agent, :day, :bytes, :now)
ON CONFLICT (agent, day) DO UPDATE SET bytes = quota_use.bytes + excluded.bytes, last_at = :now;

-- name: old
SELECT DISTINCT agent FROM quota_use WHERE last_at <= :cutoff;

-- name: forget
DELETE FROM quota_use WHERE last_at <= :cutoff;

-- name: kept
-- The size of the old mail that each agent has sent through a server.
SELECT sender, sum(octet_length(body) + octet_length(data) + (
    SELECT COALESCE(sum(length(a.content)), 0) FROM attachments a WHERE a.message = m.id))
FROM messages m WHERE id < :before AND origin = 'http' GROUP BY sender;
