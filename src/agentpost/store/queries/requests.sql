-- Requests as a person follows them: in lists, and as trees. CROSS JOIN fixes the order for SQLite.

-- name: visible
-- Whether :reader may see delivery d of the request m.
d.asker IS NOT NULL AND {windows.mine};

-- name: of_sender
-- This and the next two are the windows of a list: so many ids below :before.
SELECT id FROM messages
WHERE parent IS NULL AND purpose = 'message' AND (expects_reply = 1 OR by_person = 1)
  AND sender = :sender AND id < :before
ORDER BY id DESC;

-- name: of_anyone
SELECT id FROM messages WHERE id < :before ORDER BY id DESC;

-- name: open_of_anyone
SELECT message AS id FROM deliveries
WHERE asker IS NOT NULL AND (state = 'unread' OR state = 'in_progress' OR state = 'held')
  AND message < :before
ORDER BY message DESC;

-- name: of_sender_floor
{requests.of_sender} LIMIT 1 OFFSET :window;

-- name: of_anyone_floor
{requests.of_anyone} LIMIT 1 OFFSET :window;

-- name: open_of_anyone_floor
{requests.open_of_anyone} LIMIT 1 OFFSET :window;

-- name: wanted
-- Whether message m has a copy that passes the filters of a list.
m.purpose = 'message' AND EXISTS (
    SELECT 1 FROM deliveries d
    WHERE d.message = m.id AND {requests.visible}
      AND (CAST(:agent AS TEXT) IS NULL OR d.agent = :agent OR m.sender = :agent)
      AND CASE CAST(:only AS TEXT)
          WHEN 'open' THEN d.state IN ('unread', 'in_progress', 'held')
          WHEN 'failed' THEN d.state IN ('dead', 'expired') OR d.code IN :bad_codes
              OR (d.code = 'no_result' AND m.kind IN ('delegate', 'query'))
          ELSE TRUE END);

-- name: of_sender_page
SELECT m.id FROM messages m
WHERE parent IS NULL AND purpose = 'message' AND (expects_reply = 1 OR by_person = 1)
  AND sender = :sender AND id < :before AND id > :floor AND {requests.wanted}
ORDER BY m.id DESC LIMIT :limit;

-- name: of_anyone_page
SELECT m.id FROM messages m
WHERE id < :before AND id > :floor AND m.parent IS NULL AND {requests.wanted}
ORDER BY m.id DESC LIMIT :limit;

-- name: open_of_anyone_page
SELECT m.id FROM (SELECT DISTINCT id FROM ({requests.open_of_anyone} LIMIT :window) owed) w
CROSS JOIN messages m
WHERE m.id = w.id AND m.id > :floor AND {requests.wanted}
ORDER BY m.id DESC LIMIT :limit;

-- name: below
-- Each of the requests :ids with itself and all its parts. A part is younger than its parent, which
-- an edited export need not respect.
WITH RECURSIVE tree (root, id) AS (
    SELECT id, id FROM messages WHERE id IN :ids
    UNION ALL
    SELECT tree.root, m.id FROM tree CROSS JOIN messages m
    WHERE m.parent = tree.id AND m.id > tree.id
);

-- name: open_below
{requests.below}
SELECT tree.root, {deliveries.columns} FROM tree CROSS JOIN deliveries d
WHERE d.message = tree.id AND tree.id <> tree.root AND d.asker IS NOT NULL
  AND d.state IN ('unread', 'in_progress', 'held')
  AND (CAST(:reader AS TEXT) IS NULL OR d.asker = :reader OR d.agent = :reader)
LIMIT :limit;

-- name: spent_with_parts
{requests.below}
SELECT tree.root, {usage.sums} FROM tree CROSS JOIN usage
WHERE usage.request = tree.id AND {usage.of_agent} GROUP BY tree.root;

-- name: spent_by_recipient
-- What each recipient of the requests :ids has spent, with the subtasks that it has handed on.
WITH RECURSIVE tree (root, id, branch) AS (
    SELECT id, id, CAST(NULL AS BIGINT) FROM messages WHERE id IN :ids
    UNION ALL
    SELECT tree.root, m.id, coalesce(tree.branch, m.id) FROM tree CROSS JOIN messages m
    WHERE m.parent = tree.id AND m.id > tree.id
)
SELECT tree.root, coalesce((SELECT sender FROM messages WHERE id = tree.branch), usage.agent),
       {usage.sums}
FROM tree CROSS JOIN usage
WHERE usage.request = tree.id AND {usage.of_agent} GROUP BY 1, 2;

-- name: questions_below
-- The latest that the requests :ids and their parts have asked of :sender, with the answers.
{requests.below}
SELECT DISTINCT d.message, d.answer FROM tree CROSS JOIN deliveries d
WHERE d.message = tree.id AND tree.id <> tree.root AND d.agent = :sender AND d.asker <> d.agent
ORDER BY d.message DESC LIMIT :limit;

-- name: tree
-- The copies of the requests in one tree, nearest to its top first, as far as :reader can follow it.
WITH RECURSIVE tree (id) AS (
    SELECT CAST(:top AS BIGINT)
    UNION ALL
    SELECT m.id FROM tree CROSS JOIN messages m
    WHERE m.parent = tree.id AND m.id > tree.id AND {messages.readable}
)
SELECT m.purpose, m.kind, {deliveries.columns}
FROM (SELECT id FROM tree LIMIT :limit) found CROSS JOIN messages m CROSS JOIN deliveries d
WHERE m.id = found.id AND d.message = m.id AND {requests.visible}
LIMIT :limit;

-- name: latest_in_thread
-- The newest request of :sender among the latest messages of :thread.
SELECT m.id
FROM (SELECT CAST(:thread AS BIGINT) AS id
      UNION ALL
      SELECT id FROM (SELECT id FROM messages
                      WHERE thread = :thread AND thread <> id AND sender = :sender
                      ORDER BY id DESC LIMIT :window) latest) w
CROSS JOIN messages m
WHERE m.id = w.id AND m.sender = :sender AND m.purpose = 'message'
  AND EXISTS (SELECT 1 FROM deliveries d WHERE d.message = m.id AND {requests.visible})
ORDER BY m.id DESC LIMIT 1;

-- name: unseen_endings
-- The requests of :agent whose bad result, or notice, still lies unread in its inbox.
{windows.copy}
FROM (SELECT {deliveries.columns} FROM deliveries d
      WHERE asker IS NOT NULL AND (told IS NOT NULL OR code = 'failed') AND asker = :agent
      ORDER BY message DESC LIMIT :window) d
CROSS JOIN deliveries ending CROSS JOIN messages m
WHERE ending.message = coalesce(d.answer, d.told) AND ending.agent = :agent AND ending.due_at = 0
  AND m.id = d.message AND d.state <> 'dead' AND d.code <> 'completed';

-- name: discussions
SELECT DISTINCT parent FROM messages WHERE parent IN :ids AND purpose = 'turn';
