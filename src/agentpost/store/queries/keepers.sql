-- The processes that renew leases.

-- name: get
-- rows: keepers.message = :message
SELECT machine, pid, excused FROM keepers
WHERE agent = :agent AND message = :message AND token = :token;

-- name: save
INSERT INTO keepers (agent, message, token, machine, pid, excused)
VALUES (:agent, :message, :token, :machine, :pid, 0)
ON CONFLICT (agent, message) DO UPDATE
SET token = excluded.token, machine = excluded.machine, pid = excluded.pid, excused = 0;

-- name: excuse
-- rows: keepers.message = :message
UPDATE keepers SET excused = 1 WHERE agent = :agent AND message = :message;

-- name: forget_ended
DELETE FROM keepers WHERE agent = :agent AND NOT EXISTS (
    SELECT 1 FROM deliveries d
    WHERE d.message = keepers.message AND d.agent = keepers.agent AND d.state = 'in_progress');
