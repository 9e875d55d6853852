-- What every transaction reads first, and the settings.

-- name: snapshot
-- The newest id, the next timer of each kind, and the agent who calls, if there is one.
SELECT format, revision, {office.clock}, clock_offset,
       (SELECT max(id) FROM events),
       (SELECT min(due_at) FROM deliveries WHERE due_at > 0),
       (SELECT min(expires_at) FROM deliveries WHERE expires_at IS NOT NULL AND state = 'unread'),
       (SELECT min(report_at) FROM deliveries WHERE report_at IS NOT NULL),
       {agents.columns}
FROM office LEFT JOIN agents a ON a.folded = :caller;

-- name: shift_clock
UPDATE office SET clock_offset = clock_offset + :by;

-- name: settings
SELECT name, value FROM settings;

-- name: set
INSERT INTO settings (name, value) VALUES (:name, :value)
ON CONFLICT (name) DO UPDATE SET value = excluded.value;

-- name: unset
DELETE FROM settings WHERE name = :name;

-- name: revise
-- The time, so that a post office which is made anew does not repeat the old one's revisions.
UPDATE office
SET revision = CASE WHEN revision < {office.clock} THEN {office.clock} ELSE revision + 1 END;
