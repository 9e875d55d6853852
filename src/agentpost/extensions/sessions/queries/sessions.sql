-- Hosts' sessions. `SessionRow` in rows.py names the columns.

-- name: select
SELECT s.id, s.agent, s.connection, s.host_id, s.waker, s.secret, s.brief, s.claim, s.interrupted,
       s.refused, s.tokens, s.usd, s.turn_tokens, s.turn_usd
FROM host_sessions s;

-- name: get
{sessions.select} WHERE s.id = :id AND s.agent = :agent;

-- name: named
{sessions.select} WHERE s.connection = :connection AND s.host_id = :host_id AND s.agent = :agent;

-- name: with_secret
{sessions.select} WHERE s.secret = :secret;

-- name: of_thread
{sessions.select} JOIN session_threads t ON t.session = s.id
WHERE t.thread = :thread AND t.agent = :agent AND t.connection = :connection;

-- name: current
-- The session of the mail that :agent has in hand, or else of the mail that it has had last.
{sessions.select} JOIN session_threads t ON t.session = s.id
JOIN deliveries d ON d.message = t.latest AND d.agent = t.agent
WHERE t.agent = :agent AND t.connection = :connection AND t.latest IS NOT NULL
ORDER BY (d.state = 'in_progress' AND d.lease IS NOT NULL) DESC, d.changed_at DESC LIMIT 1;

-- name: save
INSERT INTO host_sessions (id, agent, connection, host_id, waker, secret, brief, claim, interrupted,
                           refused, tokens, usd, turn_tokens, turn_usd)
VALUES (:id, :agent, :connection, :host_id, :waker, :secret, :brief, :claim, :interrupted,
        :refused, :tokens, :usd, :turn_tokens, :turn_usd)
ON CONFLICT (id) DO UPDATE
SET host_id = excluded.host_id, waker = excluded.waker, secret = excluded.secret,
    brief = excluded.brief, claim = excluded.claim, interrupted = excluded.interrupted,
    refused = excluded.refused, tokens = excluded.tokens, usd = excluded.usd,
    turn_tokens = excluded.turn_tokens, turn_usd = excluded.turn_usd;

-- name: bind
INSERT INTO session_threads (thread, agent, connection, session, latest)
VALUES (:thread, :agent, :connection, :session, :latest)
ON CONFLICT (thread, agent, connection) DO UPDATE
SET session = excluded.session, latest = coalesce(excluded.latest, session_threads.latest);

-- name: seen_by_agent
-- Whether :agent has written message m, or has had it in hand.
(m.sender = :agent OR EXISTS (
    SELECT 1 FROM deliveries d WHERE d.message = m.id AND d.agent = :agent AND d.claims > 0));

-- name: latest_seen
SELECT {messages.columns} FROM messages m
WHERE m.thread = :thread AND m.thread <> m.id AND {sessions.seen_by_agent}
ORDER BY m.id DESC LIMIT :limit;

-- name: first_seen
SELECT {messages.columns} FROM messages m WHERE m.id = :thread AND {sessions.seen_by_agent};

-- name: threads_seen
SELECT DISTINCT m.thread FROM messages m WHERE {sessions.seen_by_agent};

-- name: prune
DELETE FROM host_sessions WHERE id NOT IN (SELECT session FROM session_threads);

-- name: colleagues
SELECT {agents.columns} FROM agents a 
WHERE left_at IS NULL AND is_terminal = 0 AND name <> :agent
ORDER BY name <> :operator, coalesce(person, 0) <> 1, about = '', folded LIMIT :limit;

-- name: past_exchanges
-- What :agent has served in each of its latest threads: its last task there, or else its last
-- question, or else its first note. Mail that only served another request does not count.
SELECT m.id, m.sender, m.subject, substr(m.body, 1, CAST(:length AS INT)),
       substr(a.body, 1, CAST(:length AS INT)), d.state, d.code
FROM session_threads t
JOIN messages m ON m.id = (
    SELECT r.id FROM messages r CROSS JOIN deliveries mine
    WHERE r.id IN (SELECT t.thread
                   UNION ALL SELECT id FROM messages WHERE thread = t.thread AND thread <> id)
      AND mine.message = r.id AND mine.agent = :agent AND mine.claims > 0 AND mine.serves IS NULL
      AND (r.expects_reply = 1 OR r.purpose = 'message')
    ORDER BY r.expects_reply DESC, r.kind = 'delegate' DESC,
             CASE WHEN r.expects_reply = 1 THEN -r.id ELSE r.id END
    LIMIT 1)
JOIN deliveries d ON d.message = m.id AND d.agent = t.agent
LEFT JOIN messages a ON a.id = d.answer
WHERE t.agent = :agent AND t.latest IS NOT NULL AND t.thread <> :thread
ORDER BY t.latest DESC LIMIT :limit;
