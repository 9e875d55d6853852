-- What an agent tracks, and its conversations.

-- name: of_agent
-- :agent's rows t, each with its message m and delivery d, if it is mail and not pruned.
tracked t
LEFT JOIN messages m ON m.id = t.message
LEFT JOIN deliveries d ON d.message = t.message AND d.agent = t.target
WHERE t.agent = :agent AND (t.message IS NULL OR d.message IS NOT NULL);

-- name: facts
-- The arguments of `_status` in tracking.py.
t.status, d.state, d.code, m.deadline <= :now, m.expects_reply;

-- name: columns
number, agent, run_id, target, session_key, message, conversation, carried, sent_at, retries,
body, status, delivered_at, replied_at, reply, error;

-- name: with_facts
SELECT t.number, t.agent, t.run_id, t.target, t.session_key, t.message, t.conversation, t.carried,
       t.sent_at, t.retries, t.body, t.status, t.delivered_at, t.replied_at, t.reply, t.error,
       {tracking.facts}
FROM {tracking.of_agent};

-- name: by_run
{tracking.with_facts} AND t.run_id = :run_id ORDER BY t.number DESC LIMIT 1;

-- name: by_message
{tracking.with_facts} AND t.message = :message;

-- name: by_number
{tracking.with_facts} AND t.number = :number;

-- name: turns
{tracking.with_facts} AND t.conversation = :conversation ORDER BY t.number;

-- name: page
SELECT t.number, {tracking.facts} FROM {tracking.of_agent} AND t.number < :before
ORDER BY t.number DESC LIMIT :limit;

-- name: counts
SELECT {tracking.facts}, count(*), min(t.sent_at) FROM {tracking.of_agent}
GROUP BY 1, 2, 3, 4, 5;

-- name: unanswered
-- The same question, which timed out and is still on its way. The states are spelt as in the
-- partial index of open requests, so that the index is used.
SELECT {messages.columns} FROM deliveries d
JOIN tracked t ON t.message = d.message JOIN messages m ON m.id = d.message
WHERE d.asker IS NOT NULL AND (d.state = 'unread' OR d.state = 'in_progress' OR d.state = 'held')
  AND d.state <> 'held' AND d.asker = :agent AND d.agent = :target AND t.carried = 0
  AND COALESCE(t.conversation, '') = :conversation AND m.deadline <= :now AND m.body = :body
ORDER BY d.message DESC LIMIT 1;

-- name: last_number
SELECT COALESCE(max(number), 0) FROM tracked;

-- name: save
INSERT INTO tracked ({tracking.columns})
VALUES (:number, :agent, :run_id, :target, :session_key, :message, :conversation, :carried,
        :sent_at, :retries, :body, :status, :delivered_at, :replied_at, :reply, :error)
ON CONFLICT (number) DO UPDATE
SET run_id = excluded.run_id, retries = excluded.retries, status = excluded.status,
    delivered_at = excluded.delivered_at, replied_at = excluded.replied_at,
    reply = excluded.reply, error = excluded.error;

-- name: claimed_at
SELECT min(at) FROM events WHERE message = :message AND message <> id AND type = 'claimed';

-- name: correspondence
SELECT {messages.columns} FROM messages m JOIN deliveries d ON d.message = m.id
WHERE ((m.sender = :reader AND d.agent = :other) OR (m.sender = :other AND d.agent = :reader))
  AND {messages.readable}
ORDER BY m.id DESC LIMIT :limit;

-- name: conversation_columns
id, source, target, max_turns, context, started_at, ended_at, reason, thread;

-- name: conversation
SELECT {tracking.conversation_columns} FROM conversations WHERE id = :id;

-- name: conversations
SELECT {tracking.conversation_columns} FROM conversations WHERE source = :agent ORDER BY started_at, id;

-- name: count_turns
SELECT count(*) FROM tracked WHERE conversation = :conversation;

-- name: save_conversation
INSERT INTO conversations ({tracking.conversation_columns})
VALUES (:id, :source, :target, :max_turns, :context, :started_at, :ended_at, :reason, :thread)
ON CONFLICT (id) DO UPDATE
SET context = excluded.context, ended_at = excluded.ended_at, reason = excluded.reason,
    thread = excluded.thread;

-- name: forget_conversation
DELETE FROM conversations WHERE id = :id;
