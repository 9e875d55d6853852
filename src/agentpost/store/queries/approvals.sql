-- Tool calls that were denied, or wait for a person's yes.

-- name: waiting
-- An open approval's deadline is always near, since its turn renews it. So few rows are read.
-- With a join, PostgreSQL would start from the messages, and read them all.
SELECT {deliveries.columns} FROM deliveries d
WHERE report_at <= :soon AND (SELECT purpose FROM messages WHERE id = d.message) = 'approval';

-- name: decision
SELECT type, detail FROM events
WHERE message = :message AND message <> id AND (type = 'approved' OR type = 'refused')
ORDER BY id LIMIT 1;

-- name: of_request
SELECT type, detail FROM events
WHERE message = :message AND message <> id AND agent = :agent
  AND (type = 'denied' OR type = 'asked_approval')
ORDER BY id;
