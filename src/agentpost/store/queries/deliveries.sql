-- Each recipient's copy of a message's state.

-- name: columns
-- Those of delivery d, in the order of `DeliveryRow`.
d.message, d.agent, d.state, d.priority, d.due_at, d.expires_at, d.report_at, d.asker,
d.half_turn, d.attempts, d.claims, d.token, d.lease, d.answer, d.changed_at, d.reason,
d.not_before, d.serves, d.for_any;

-- name: with_message
{deliveries.columns}, {messages.columns} FROM deliveries d JOIN messages m ON m.id = d.message;

-- name: get
-- rows: deliveries.message = :message
SELECT {deliveries.columns} FROM deliveries d
WHERE message = :message AND agent = :agent;

-- name: of
-- rows: deliveries.message = :message
SELECT {deliveries.columns} FROM deliveries d
WHERE message = :message ORDER BY agent;

-- name: add
-- rows: deliveries.message = :message
INSERT INTO deliveries (message, agent, state, priority, due_at, expires_at, report_at, asker,
    half_turn, attempts, claims, token, lease, answer, changed_at, reason, not_before,
    serves, for_any)
VALUES (:message, :agent, :state, :priority, :due_at, :expires_at, :report_at, :asker, :half_turn,
        :attempts, :claims, :token, :lease, :answer, :changed_at, :reason, :not_before,
        :serves, :for_any);

-- name: save
-- rows: deliveries.message = :message
UPDATE deliveries
SET state = :state, due_at = :due_at, expires_at = :expires_at, report_at = :report_at,
    attempts = :attempts, claims = :claims, token = :token, lease = :lease, answer = :answer,
    changed_at = :changed_at, reason = :reason, serves = :serves
WHERE message = :message AND agent = :agent;

-- name: with_thread
{deliveries.columns}, {messages.columns}, t.max_turns, t.closed_at
FROM deliveries d JOIN messages m ON m.id = d.message LEFT JOIN threads t ON t.id = m.thread;

-- name: ready
SELECT {deliveries.with_thread}
WHERE d.due_at = 0 AND d.agent = :agent
ORDER BY d.priority, d.message LIMIT :limit;

-- name: probe
-- The least tried, so that poison mail cannot keep a circuit breaker open.
SELECT {deliveries.with_thread}
WHERE d.due_at = 0 AND d.agent = :agent
ORDER BY d.claims, d.priority, d.message LIMIT 1;

-- name: claimed
deliveries d WHERE due_at > 0 AND agent = :agent AND state = 'in_progress' AND token IS NOT NULL;

-- name: any_claim
-- rows: deliveries old
SELECT 1 FROM {deliveries.claimed} LIMIT 1;

-- name: newest_claim
-- rows: deliveries old
SELECT {deliveries.columns} FROM {deliveries.claimed}
ORDER BY changed_at DESC LIMIT 1;

-- name: due
SELECT {deliveries.columns} FROM deliveries d
WHERE due_at > 0 AND due_at <= :now ORDER BY due_at LIMIT :limit;

-- name: expired
SELECT {deliveries.columns} FROM deliveries d
WHERE expires_at <= :now AND state = 'unread'
ORDER BY expires_at LIMIT :limit;

-- name: overdue
SELECT {deliveries.columns} FROM deliveries d
WHERE report_at <= :now ORDER BY report_at LIMIT :limit;

-- name: stopped
SELECT {deliveries.with_message}
WHERE (d.state = 'held' OR d.state = 'dead') AND d.state = :state
  AND d.message > :after AND d.message <= :until
  AND (CAST(:reader AS TEXT) IS NULL OR m.sender = :reader
       OR (d.agent = :reader AND d.state = 'dead'))
ORDER BY d.message, d.agent LIMIT :limit;

-- name: owed
SELECT {deliveries.with_message}
WHERE d.asker IS NOT NULL AND (d.state = 'unread' OR d.state = 'in_progress' OR d.state = 'held')
  AND d.message > :after AND d.message <= :until AND m.kind <> 'collaborate'
  AND (CAST(:agent AS TEXT) IS NULL OR d.asker = :agent OR (d.agent = :agent AND d.state <> 'held'))
ORDER BY d.message, d.agent LIMIT :limit;
