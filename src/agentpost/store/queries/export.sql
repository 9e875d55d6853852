-- Pages of each table, in the order of its key. office/tables.py lists them.

-- name: sizes
SELECT (SELECT count(*) FROM messages) + (SELECT count(*) FROM events);

-- name: count_agents
SELECT count(*) FROM agents;

-- name: deliveries
SELECT {deliveries.columns} FROM deliveries d
WHERE message > :after AND message <= :last ORDER BY message, agent;

-- name: agents
SELECT * FROM agents WHERE folded > :key0 ORDER BY folded LIMIT :limit;

-- name: members
SELECT * FROM members WHERE (team, agent) > (:key0, :key1) ORDER BY team, agent LIMIT :limit;

-- name: settings
SELECT * FROM settings WHERE name > :key0 ORDER BY name LIMIT :limit;

-- name: threads
SELECT * FROM threads WHERE id > :key0 ORDER BY id LIMIT :limit;

-- name: chains
SELECT * FROM chains WHERE id > :key0 ORDER BY id LIMIT :limit;

-- name: keys
SELECT * FROM keys WHERE (sender, key) > (:key0, :key1) ORDER BY sender, key LIMIT :limit;

-- name: events
SELECT * FROM events WHERE id > :key0 ORDER BY id LIMIT :limit;

-- name: links
SELECT * FROM links WHERE id > :key0 ORDER BY id LIMIT :limit;

-- name: folder_mail
SELECT * FROM folder_mail WHERE (link, box, name) > (:key0, :key1, :key2)
ORDER BY link, box, name LIMIT :limit;

-- name: conversations
SELECT * FROM conversations WHERE id > :key0 ORDER BY id LIMIT :limit;

-- name: tracked
SELECT * FROM tracked WHERE number > :key0 ORDER BY number LIMIT :limit;

-- name: a2a_requests
SELECT * FROM a2a_requests WHERE message > :key0 ORDER BY message LIMIT :limit;

-- name: tokens
SELECT * FROM tokens WHERE digest > :key0 ORDER BY digest LIMIT :limit;
