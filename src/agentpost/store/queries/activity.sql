-- What agents are doing.

-- name: in_hand
-- The newest :most claims of each agent in :names, of those that :reader may know of.
SELECT d.agent, d.message, d.changed_at, m.sender, m.subject, substr(m.body, 1, 80)
FROM (SELECT agent, message, changed_at,
             row_number() OVER (PARTITION BY agent ORDER BY message DESC) AS place
      FROM deliveries d WHERE {deliveries.leased} AND agent IN :names
        AND (CAST(:reader AS TEXT) IS NULL OR agent = :reader
             OR (SELECT sender FROM messages WHERE id = d.message) = :reader)) d
CROSS JOIN messages m WHERE d.place <= :most AND m.id = d.message;

-- name: turns
-- How many claims these agents hold under a lease.
SELECT count(*) FROM deliveries WHERE {deliveries.leased} AND agent IN :names;
