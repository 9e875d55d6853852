-- The tree of requests, and what a request waits for.
-- A delivery d is a part of the copy (d.parent, d.asker). CROSS JOIN fixes the order for SQLite.

-- name: awaited_part
-- Delivery d is a part of copy c that has yet to end. A conversation that runs into its limit has
-- ended, whereas a held task is still wanted.
d.parent = c.message AND d.asker = c.agent AND d.state IN ('unread', 'in_progress', 'held')
AND (d.state <> 'held' OR (SELECT kind FROM messages WHERE id = d.message) <> 'collaborate');

-- name: serving
-- Delivery d is mail that copy c waits for its own reader to finish.
d.serves = c.message AND d.agent = c.agent AND (d.state = 'unread' OR d.state = 'in_progress');

-- name: waits
-- What each of :copies waits for, and the open mail that reports its ending, if there is any yet.
-- An answer or a notice stands for its cause. What a sender has added stands for itself.
SELECT c.message AS parent, c.agent AS holder, d.message AS request,
       CASE WHEN d.for_any = 1 THEN '' ELSE d.agent END AS recipient, 0 AS ending
FROM {copies.named} c CROSS JOIN deliveries d WHERE {tasks.awaited_part}
UNION ALL
SELECT c.message, c.agent,
       CASE WHEN m.purpose = 'message' AND m.reply_to IS NULL THEN m.id
            ELSE coalesce(m.cause, m.id) END,
       CASE WHEN m.purpose = 'notice' THEN '' ELSE m.sender END, m.id
FROM {copies.named} c CROSS JOIN deliveries d CROSS JOIN messages m
WHERE {tasks.serving} AND m.id = d.message;

-- name: first_waits
{tasks.waits} LIMIT :limit;

-- name: count_waits
SELECT count(*) FROM ({tasks.waits}) AS waits WHERE ending <> :but;

-- name: still_waiting
-- Those of :copies that wait for anything but the mail :but.
SELECT c.message, c.agent FROM {copies.named} c
WHERE EXISTS (SELECT 1 FROM deliveries d WHERE {tasks.awaited_part})
   OR EXISTS (SELECT 1 FROM deliveries d WHERE {tasks.serving} AND d.message <> :but);

-- name: unfinished_below
-- All that lies below :copies and could still be delivered, and the open mail that serves any of it.
-- A task or a question that a sender has added is a request of its own, and is left out.
WITH RECURSIVE below (message, agent) AS (
    SELECT message, agent FROM {copies.named} roots
    UNION
    SELECT d.message, d.agent FROM below c CROSS JOIN deliveries d
    WHERE d.parent = c.message AND d.asker = c.agent
)
SELECT {deliveries.columns} FROM below c CROSS JOIN deliveries d
WHERE d.parent = c.message AND d.asker = c.agent
  AND d.state IN ('unread', 'in_progress', 'held', 'dead')
UNION ALL
SELECT {deliveries.columns} FROM below c CROSS JOIN deliveries d
WHERE {tasks.serving}
  AND (d.asker IS NULL OR (SELECT kind FROM messages WHERE id = d.message) = 'collaborate');

-- name: above
-- The copy (:message, :agent) and those of which it is a part, nearest first.
WITH RECURSIVE above (message, agent, hops) AS (
    SELECT message, agent, 1 FROM deliveries WHERE message = :message AND agent = :agent
    UNION ALL
    SELECT d.parent, d.asker, c.hops + 1 FROM above c CROSS JOIN deliveries d
    WHERE d.message = c.message AND d.agent = c.agent AND d.parent < d.message AND c.hops < :hops
)
SELECT {deliveries.columns} FROM above c CROSS JOIN deliveries d
WHERE d.message = c.message AND d.agent = c.agent ORDER BY c.hops;

-- name: in_hand
d.state = 'in_progress' AND (d.asker IS NOT NULL OR d.serves IS NOT NULL);

-- name: requests_held
-- Up to two of the open requests that :agent's claims under a lease are on, or serve.
SELECT DISTINCT r.message FROM deliveries d CROSS JOIN deliveries r
WHERE {tasks.in_hand} AND d.agent = :agent AND d.lease > 0 AND d.token IS NOT NULL
  AND r.message = coalesce(d.serves, d.message) AND r.agent = d.agent
  AND r.state IN ('unread', 'in_progress')
LIMIT 2;

-- name: deferred
SELECT d.message, d.agent FROM deliveries d
WHERE {tasks.in_hand} AND d.agent IN :names AND d.lease IS NULL AND d.token IS NOT NULL;

-- name: deferred_in_threads
SELECT m.thread, max(m.id) FROM ({tasks.deferred}) c CROSS JOIN messages m
WHERE m.id = c.message AND m.thread + 0 IN :threads GROUP BY m.thread;

-- name: deferred_on
-- Each deferred request of these agents, with each agent that owes it a part, or with NULL.
SELECT c.agent, c.message, d.agent FROM ({tasks.deferred}) c
LEFT JOIN deliveries d ON {tasks.awaited_part};

-- name: children
SELECT m.id FROM messages m WHERE m.parent = :parent AND {messages.readable}
ORDER BY m.id LIMIT :limit;

-- name: with_children
-- Those of the requests :ids that have a part which :reader may read.
SELECT r.id FROM messages r WHERE r.id IN :ids
AND EXISTS (SELECT 1 FROM messages m WHERE m.parent = r.id AND {messages.readable});

-- name: turns
-- Those of the discussion :topic, in their order.
SELECT {deliveries.columns} FROM messages m CROSS JOIN deliveries d
WHERE m.parent = :topic AND m.purpose = 'turn' AND d.message = m.id ORDER BY m.id;

-- name: latest_progress
-- For each of the requests :ids, each recipient's latest note.
SELECT reply_to, sender, body FROM messages WHERE id IN (
    SELECT max(id) FROM messages WHERE purpose = 'progress' AND reply_to IN :ids
    GROUP BY reply_to, sender);

-- name: welcome_in_thread
SELECT {deliveries.with_message}
WHERE d.message IN {messages.in_thread} AND d.agent = :agent
  AND (d.state = 'unread' OR d.state = 'in_progress') AND {wake_policy.welcome}
ORDER BY d.message;

-- name: urgent
SELECT {deliveries.with_message}
WHERE d.due_at = 0 AND d.agent = :agent AND d.priority = 0 AND {wake_policy.welcome}
ORDER BY d.message LIMIT :limit;

-- name: open_questions
-- Those with the same words, which a recipient has not ended yet.
SELECT {messages.columns} FROM deliveries d JOIN messages m ON m.id = d.message
WHERE d.asker IS NOT NULL AND (d.state = 'unread' OR d.state = 'in_progress' OR d.state = 'held')
  AND d.state <> 'held' AND d.asker = :sender AND m.recipients = :recipients AND m.kind = :kind
  AND m.checksum = :checksum AND m.body = :body
ORDER BY d.message DESC;

-- name: unfinished_with
-- The mail that would be stranded if :agent left. No index has all of an agent's open mail, so that
-- is looked for only if it has any: :open is how much.
SELECT {deliveries.columns} FROM deliveries d
WHERE CAST(:open AS BIGINT) > 0 AND d.agent = :agent AND d.state IN ('unread', 'in_progress')
UNION ALL
SELECT {deliveries.columns} FROM deliveries d
WHERE d.asker IS NOT NULL AND (d.state = 'unread' OR d.state = 'in_progress' OR d.state = 'held')
  AND d.state <> 'held' AND d.asker = :agent AND d.agent <> :agent
UNION ALL
SELECT {deliveries.columns} FROM deliveries d
WHERE (d.state = 'held' OR d.state = 'dead') AND (d.agent = :agent OR d.asker = :agent);

-- name: unfinished_in_chain
-- Results and notices are left out, since they cannot be withdrawn.
SELECT {deliveries.columns}
FROM (SELECT id, purpose FROM messages WHERE id = :chain
      UNION ALL SELECT id, purpose FROM messages WHERE chain = :chain AND cause IS NOT NULL) m
CROSS JOIN deliveries d
WHERE d.message = m.id AND m.purpose IN ('message', 'approval')
  AND d.state IN ('unread', 'in_progress', 'held', 'dead')
ORDER BY d.message;
