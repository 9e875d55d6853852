-- What an export reads beside its tables' pages, whose queries office/admin/tables.py writes.

-- name: sizes
SELECT (SELECT count(*) FROM messages) + (SELECT count(*) FROM events);

-- name: count_agents
SELECT count(*) FROM agents;

-- name: deliveries
SELECT {deliveries.columns} FROM deliveries d
WHERE message > :after AND message <= :last ORDER BY message, agent;
