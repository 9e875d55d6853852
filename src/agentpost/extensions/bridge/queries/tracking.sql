-- What an agent tracks, and its conversations.

-- name: entries
-- :agent's entries t, each with its message m and delivery d, if it is mail and not pruned.
tracked t
LEFT JOIN messages m ON m.id = t.message
LEFT JOIN deliveries d ON d.message = t.message AND d.agent = t.target
WHERE t.agent = :agent AND (t.message IS NULL OR d.message IS NOT NULL);

-- name: standing
-- One of a tracker's six states. An answer that comes late overrules a timeout.
CASE WHEN d.answer IS NOT NULL AND d.reason = '' THEN 'replied'
     WHEN t.status IS NOT NULL THEN t.status
     WHEN d.state = 'cancelled' THEN 'cancelled'
     WHEN d.state = 'expired' THEN 'timeout'
     WHEN d.state = 'held' OR d.state = 'dead' OR (d.state = 'done' AND d.reason <> '') THEN 'failed'
     WHEN d.state = 'done' AND m.expects_reply = 1 THEN 'replied'
     WHEN d.state = 'done' THEN 'delivered'
     WHEN m.deadline <= :now THEN 'timeout'
     WHEN d.state = 'in_progress' THEN 'delivered'
     ELSE 'pending' END;

-- name: open
CASE WHEN {tracking.standing} IN ('pending', 'delivered') AND COALESCE(d.state, '') <> 'done'
     THEN 1 ELSE 0 END;

-- name: described
SELECT t.*, {tracking.standing}, {tracking.open} FROM {tracking.entries};

-- name: by_run
{tracking.described} AND t.run_id = :run_id ORDER BY t.number DESC LIMIT 1;

-- name: by_message
{tracking.described} AND t.message = :message;

-- name: turns
{tracking.described} AND t.conversation = :conversation ORDER BY t.number;

-- name: page
{tracking.described} AND {tracking.open} = :open AND t.number < :before
ORDER BY t.number DESC LIMIT :limit;

-- name: counts
SELECT standing, is_open, count(*), min(sent_at)
FROM (SELECT {tracking.standing} AS standing, {tracking.open} AS is_open, t.sent_at
      FROM {tracking.entries}) AS each_entry
GROUP BY standing, is_open;

-- name: unanswered
-- The same question, which timed out and is still on its way.
SELECT {messages.columns} FROM deliveries d
JOIN tracked t ON t.message = d.message JOIN messages m ON m.id = d.message
WHERE d.asker IS NOT NULL AND (d.state = 'unread' OR d.state = 'in_progress' OR d.state = 'held')
  AND d.state <> 'held' AND d.asker = :agent AND d.agent = :target AND t.carried = 0
  AND COALESCE(t.conversation, '') = :conversation AND m.deadline <= :now AND m.body = :body
ORDER BY d.message DESC LIMIT 1;

-- name: last_number
SELECT COALESCE(max(number), 0) FROM tracked;

-- name: save
INSERT INTO tracked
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

-- name: conversation
SELECT * FROM conversations WHERE id = :id;

-- name: conversations
SELECT * FROM conversations WHERE source = :agent ORDER BY started_at, id;

-- name: count_turns
SELECT count(*) FROM tracked WHERE conversation = :conversation;

-- name: save_conversation
INSERT INTO conversations
VALUES (:id, :source, :target, :max_turns, :context, :started_at, :ended_at, :reason, :thread)
ON CONFLICT (id) DO UPDATE
SET context = excluded.context, ended_at = excluded.ended_at, reason = excluded.reason,
    thread = excluded.thread;

-- name: forget_conversation
DELETE FROM conversations WHERE id = :id;
