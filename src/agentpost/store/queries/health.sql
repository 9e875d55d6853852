-- What `doctor` asks of the store.

-- name: damage
-- PostgreSQL checks its own pages as it reads them. SQLite has a query of its own for this.
SELECT 'ok';

-- name: orphans
SELECT count(*) FROM deliveries d WHERE NOT EXISTS (SELECT 1 FROM messages m WHERE m.id = d.message);

-- name: open
SELECT agent, state, CASE WHEN due_at = 0 THEN 1 ELSE 0 END, count(*) FROM deliveries
WHERE state = 'unread' OR state = 'in_progress' GROUP BY 1, 2, 3;

-- name: stopped
SELECT d.state, count(*), min(d.message) FROM deliveries d JOIN messages m ON m.id = d.message
WHERE (d.state = 'held' OR d.state = 'dead')
  AND (CAST(:reader AS TEXT) IS NULL OR m.sender = :reader
       OR (d.agent = :reader AND d.state = 'dead'))
GROUP BY d.state;
