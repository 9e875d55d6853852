-- Each recipient's copy of a message's state.

-- name: columns
-- Those of delivery d, in the order of `DeliveryRow`.
d.message, d.agent, d.state, d.priority, d.due_at, d.expires_at, d.report_at, d.asker,
d.half_turn, d.attempts, d.claims, d.token, d.lease, d.answer, d.changed_at, d.words,
d.not_before, d.serves, d.for_any, d.code, d.details, d.parent, d.told;

-- name: with_message
{deliveries.columns}, {messages.columns} FROM deliveries d JOIN messages m ON m.id = d.message;

-- name: get
SELECT {deliveries.columns} FROM deliveries d
WHERE message = :message AND agent = :agent;

-- name: of
SELECT {deliveries.columns} FROM deliveries d WHERE message = :message ORDER BY agent;

-- name: of_several
SELECT {deliveries.columns} FROM deliveries d WHERE message IN :ids ORDER BY message, agent;

-- name: named
SELECT {deliveries.columns} FROM {copies.named} c CROSS JOIN deliveries d
WHERE d.message = c.message AND d.agent = c.agent;

-- name: add
INSERT INTO deliveries (message, agent, state, priority, due_at, expires_at, report_at, asker,
    half_turn, attempts, claims, token, lease, answer, changed_at, words,
    not_before, serves, for_any, code, details, parent, told)
VALUES (:message, :agent, :state, :priority, :due_at, :expires_at, :report_at, :asker,
        :half_turn, :attempts, :claims, :token, :lease, :answer, :changed_at, :words,
        :not_before, :serves, :for_any, :code, :details, :parent, :told);

-- name: save
UPDATE deliveries
SET state = :state, due_at = :due_at, expires_at = :expires_at, report_at = :report_at,
    attempts = :attempts, claims = :claims, token = :token, lease = :lease, answer = :answer,
    changed_at = :changed_at, serves = :serves, code = :code, details = :details, words = :words,
    told = :told, asker = :asker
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

-- name: leased
-- A delivery is claimed under a lease. These are the words of the index deliveries_leased.
state = 'in_progress' AND token IS NOT NULL AND due_at > 0;

-- name: claimed
deliveries d WHERE {deliveries.leased} AND agent = :agent;

-- name: at_work
-- Which of these agents hold a claim under a lease.
SELECT DISTINCT agent FROM deliveries WHERE {deliveries.leased} AND agent IN :names LIMIT :limit;

-- name: newest_claim
SELECT {deliveries.columns} FROM {deliveries.claimed}
ORDER BY changed_at DESC, message DESC LIMIT 1;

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
SELECT {deliveries.columns} FROM deliveries d
WHERE (d.state = 'held' OR d.state = 'dead') AND d.state = :state
  AND d.message > :after AND d.message <= :until
  AND (CAST(:reader AS TEXT) IS NULL OR (d.agent = :reader AND d.state = 'dead')
       OR (SELECT sender FROM messages WHERE id = d.message) = :reader)
ORDER BY d.message, d.agent LIMIT :limit;

-- name: owed
-- The last test finds the parts that go on below a finished request of a chain that :starter began.
SELECT {deliveries.columns} FROM deliveries d CROSS JOIN messages m
WHERE d.asker IS NOT NULL AND (d.state = 'unread' OR d.state = 'in_progress' OR d.state = 'held')
  AND d.message > :after AND d.message <= :until AND m.id = d.message AND m.kind <> 'collaborate'
  AND (CAST(:agent AS TEXT) IS NULL OR d.asker = :agent OR (d.agent = :agent AND d.state <> 'held')
       OR ((SELECT state FROM deliveries WHERE message = d.parent AND agent = d.asker) = 'done'
           AND (SELECT sender FROM messages WHERE id = m.chain) = :starter))
ORDER BY d.message, d.agent LIMIT :limit;

-- name: after_outage
SELECT {deliveries.columns} FROM deliveries d
WHERE due_at > 0 AND agent = :agent AND state = 'unread' AND code = 'outage';

-- name: latest_dead
SELECT {deliveries.columns} FROM deliveries d
WHERE (state = 'held' OR state = 'dead') AND state = 'dead' ORDER BY message DESC LIMIT :limit;
