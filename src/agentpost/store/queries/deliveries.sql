-- Each recipient's copy of a message's state.

-- name: get
SELECT * FROM deliveries WHERE message = :message AND agent = :agent;

-- name: of
SELECT * FROM deliveries WHERE message = :message ORDER BY agent;

-- name: add
INSERT INTO deliveries
VALUES (:message, :agent, :state, :priority, :due_at, :expires_at, :report_at, :asker, :speech,
        :attempts, :claims, :token, :lease, :answer, :changed_at, :reason);

-- name: save
UPDATE deliveries
SET state = :state, due_at = :due_at, expires_at = :expires_at, report_at = :report_at,
    attempts = :attempts, claims = :claims, token = :token, lease = :lease, answer = :answer,
    changed_at = :changed_at, reason = :reason
WHERE message = :message AND agent = :agent;

-- name: ready
SELECT d.*, m.* FROM deliveries d JOIN messages m ON m.id = d.message
WHERE d.due_at = 0 AND d.agent = :agent
ORDER BY d.priority, d.message LIMIT :limit;

-- name: probe
-- The least tried, so that poison mail cannot keep a circuit breaker open.
SELECT d.*, m.* FROM deliveries d JOIN messages m ON m.id = d.message
WHERE d.due_at = 0 AND d.agent = :agent
ORDER BY d.claims, d.priority, d.message LIMIT 1;

-- name: newest_claim
SELECT * FROM deliveries WHERE due_at > 0 AND agent = :agent AND state = 'in_progress'
ORDER BY changed_at DESC LIMIT 1;

-- name: due
SELECT * FROM deliveries WHERE due_at > 0 AND due_at <= :now ORDER BY due_at LIMIT :limit;

-- name: expired
SELECT * FROM deliveries WHERE expires_at <= :now AND state = 'unread'
ORDER BY expires_at LIMIT :limit;

-- name: overdue
SELECT * FROM deliveries WHERE report_at <= :now ORDER BY report_at LIMIT :limit;

-- name: stopped
SELECT d.*, m.* FROM deliveries d JOIN messages m ON m.id = d.message
WHERE (d.state = 'held' OR d.state = 'dead') AND d.state = :state
  AND d.message > :after AND d.message <= :until
  AND (CAST(:reader AS TEXT) IS NULL OR m.sender = :reader
       OR (d.agent = :reader AND d.state = 'dead'))
ORDER BY d.message, d.agent LIMIT :limit;

-- name: owed
SELECT d.*, m.* FROM deliveries d JOIN messages m ON m.id = d.message
WHERE d.asker IS NOT NULL AND (d.state = 'unread' OR d.state = 'in_progress' OR d.state = 'held')
  AND d.message > :after AND d.message <= :until AND m.kind <> 'collaborate'
  AND (CAST(:agent AS TEXT) IS NULL OR d.asker = :agent OR (d.agent = :agent AND d.state <> 'held'))
ORDER BY d.message, d.agent LIMIT :limit;
