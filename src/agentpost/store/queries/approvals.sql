-- Tool calls that were denied, or wait for a person's yes.

-- name: waiting
-- An open approval's deadline is always near, since its turn renews it. So few rows are read.
SELECT {deliveries.columns}, {messages.columns} FROM deliveries d CROSS JOIN messages m
WHERE d.report_at <= :soon AND m.id = d.message AND m.purpose = 'approval';

-- name: askers
SELECT m.sender FROM deliveries d CROSS JOIN messages m
WHERE d.report_at <= :soon AND m.id = d.message AND m.purpose = 'approval';

-- name: decision
SELECT type, detail FROM events
WHERE message = :message AND message <> id AND (type = 'approved' OR type = 'refused')
ORDER BY id LIMIT 1;

-- name: of_request
SELECT type, detail FROM events
WHERE message = :message AND message <> id AND agent = :agent
  AND (type = 'denied' OR type = 'asked_approval')
ORDER BY id;
