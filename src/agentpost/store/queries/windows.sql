-- Views over much mail at once, for a person. None has an index of its own: each reads a partial
-- index that delivery needs anyway, or the newest rows of a table, and so costs a send nothing.

-- name: brief
-- A row of `messages` with only the opening of its body, and no data but the post office's own.
m.id, m.sender, m.recipients, m.kind, m.purpose, m.origin, m.priority, m.expects_reply, m.thread,
m.reply_to, m.cause, m.chain, m.depth, m.checksum, m.sent_at, m.expires_at, m.deadline, m.subject,
m.attachments, CASE WHEN m.purpose IN ('notice', 'approval') THEN m.data ELSE '' END,
substr(m.body, 1, 400), m.parent, m.follows, m.guessed, m.counted, m.by_model, m.by_person,
m.typed;

-- name: mine
-- Whether :reader may see delivery d of message m. One recipient's copy is not for the others.
(CAST(:reader AS TEXT) IS NULL OR m.sender = :reader OR (
    d.agent = :reader AND d.state <> 'held' AND (d.state <> 'cancelled' OR d.claims > 0)));

-- name: messages
SELECT {windows.brief} FROM messages m WHERE m.id IN :ids;

-- name: message_floor
-- The newest message that lies outside a window of :window.
SELECT id FROM messages WHERE id < :before ORDER BY id DESC LIMIT 1 OFFSET :window;

-- name: delivery_floor
SELECT message FROM deliveries ORDER BY message DESC LIMIT 1 OFFSET :window;

-- name: copy_columns
d.message, d.agent, d.state, d.changed_at, d.code, d.due_at, d.for_any, d.claims, d.asker;

-- name: copy
-- What sorting and counting need of delivery d: see `windows.Copy`.
-- In the queries that use it, CROSS JOIN makes SQLite start from the few deliveries.
SELECT d.message, d.agent, d.state, d.changed_at, d.code, d.due_at, d.for_any,
       m.sender, m.kind, m.purpose, m.expects_reply, m.deadline,
       CASE WHEN {windows.mine} THEN 1 ELSE 0 END;

-- name: stopped
{windows.copy}
FROM (SELECT {windows.copy_columns} FROM deliveries d
      WHERE (state = 'held' OR state = 'dead') AND state = :state
      ORDER BY message DESC LIMIT :window) d
CROSS JOIN messages m WHERE m.id = d.message;

-- name: all_owed
SELECT {windows.copy_columns} FROM deliveries d
WHERE asker IS NOT NULL AND (state = 'unread' OR state = 'in_progress' OR state = 'held');

-- name: newest_owed
{windows.copy} FROM ({windows.all_owed} ORDER BY message DESC LIMIT :window) d
CROSS JOIN messages m WHERE m.id = d.message;

-- name: oldest_owed
{windows.copy} FROM ({windows.all_owed} ORDER BY message LIMIT :window) d
CROSS JOIN messages m WHERE m.id = d.message;

-- name: ready
-- In the order of the index, which is that in which the agent would get them.
{windows.copy}
FROM (SELECT {windows.copy_columns} FROM deliveries d WHERE due_at = 0 AND agent = :agent
      ORDER BY priority, message LIMIT :window) d
CROSS JOIN messages m WHERE m.id = d.message;

-- name: ready_questions
-- Those of them that expect an answer, less the approvals.
{windows.ready} AND d.asker IS NOT NULL AND m.purpose <> 'approval';

-- name: timed
-- Unread mail that is delayed, or backing off after a failure.
{windows.copy}
FROM (SELECT {windows.copy_columns} FROM deliveries d
      WHERE due_at > 0 AND agent = :agent AND state = 'unread' ORDER BY due_at LIMIT :window) d
CROSS JOIN messages m WHERE m.id = d.message;

-- name: untimed
-- Unread mail that follows other requests, or lies in a folder. No index has the notes among it.
{windows.copy}
FROM (SELECT message FROM (SELECT message FROM prerequisites ORDER BY 1 DESC LIMIT :window) p
      UNION SELECT message FROM deliveries WHERE message > :floor AND agent = :agent
      UNION SELECT message FROM ({windows.all_owed} AND agent = :agent LIMIT :window) owed) e
CROSS JOIN deliveries d CROSS JOIN messages m
WHERE d.message = e.message AND d.agent = :agent AND d.state = 'unread' AND d.due_at IS NULL
  AND m.id = d.message
LIMIT :window;

-- name: unfinished_in_thread
{windows.copy} FROM deliveries d CROSS JOIN messages m
WHERE d.message IN {messages.in_thread} AND m.id = d.message
  AND (d.state = 'held' OR (d.asker IS NOT NULL AND d.state IN ('unread', 'in_progress')));

-- name: traffic
SELECT m.id, m.sender, d.agent, m.sent_at,
       CASE WHEN d.asker IS NOT NULL AND d.answer IS NOT NULL THEN d.changed_at END
FROM deliveries d CROSS JOIN messages m
WHERE m.id = d.message AND d.message > :floor AND m.id > :floor AND d.half_turn > 0
  AND m.purpose <> 'notice' AND {windows.mine};

-- name: wanted
-- Whether message m passes the filters of the list of threads.
{messages.readable}
AND (m.purpose <> 'notice' OR m.sender = :agent)
AND (CAST(:kind AS TEXT) IS NULL OR m.kind = :kind)
AND (CAST(:agent AS TEXT) IS NULL OR m.sender = :agent
     OR replace(',' || m.recipients || ',', ',' || :agent || ',', '') <> ',' || m.recipients || ',');

-- name: threads
SELECT m.thread, max(m.id) FROM messages m
WHERE m.id > :floor AND m.id < :before AND {windows.wanted}
GROUP BY m.thread ORDER BY 2 DESC;

-- name: listed_earlier
-- Whether an earlier page has shown the thread.
SELECT 1 FROM messages m
WHERE m.thread = :thread AND m.thread <> m.id AND m.id >= :before AND {windows.wanted} LIMIT 1;

-- name: replies
-- The ids that follow a thread's first message, newest first. The turns of a discussion only repeat
-- what its speakers have said, and are left out.
SELECT m.id FROM messages m
WHERE m.thread = :thread AND m.thread <> m.id AND m.id < :before AND m.purpose <> 'turn'
  AND {messages.readable}
ORDER BY m.id DESC LIMIT :limit;

-- name: later_replies
SELECT m.id FROM messages m
WHERE m.thread = :thread AND m.thread <> m.id AND m.id > :after AND m.purpose <> 'turn'
  AND {messages.readable}
ORDER BY m.id LIMIT :limit;

-- name: effects
-- What a thread's messages have set off elsewhere in their chain, other than their subtasks.
SELECT {windows.brief} FROM messages m
WHERE m.id IN (SELECT id FROM messages WHERE chain = :chain AND cause IS NOT NULL LIMIT :window)
  AND m.purpose <> 'notice' AND m.thread <> :thread AND m.parent IS NULL
  AND (SELECT thread FROM messages c WHERE c.id = m.cause) = :thread
  AND {messages.readable}
ORDER BY m.id LIMIT :limit;
