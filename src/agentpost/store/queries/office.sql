-- What every transaction reads first, and what it writes last.

-- name: head
SELECT format, revision, {office.clock} + clock_offset,
       (SELECT max(id) FROM events),
       (SELECT min(due_at) FROM deliveries WHERE due_at > 0),
       (SELECT min(expires_at) FROM deliveries WHERE expires_at IS NOT NULL AND state = 'unread'),
       (SELECT min(report_at) FROM deliveries WHERE report_at IS NOT NULL)
FROM office;

-- name: shift_clock
UPDATE office SET clock_offset = clock_offset + :by;

-- name: settings
SELECT name, value FROM settings;

-- name: set
INSERT INTO settings VALUES (:name, :value)
ON CONFLICT (name) DO UPDATE SET value = excluded.value;

-- name: unset
DELETE FROM settings WHERE name = :name;

-- name: revise
UPDATE office SET revision = revision + 1;
