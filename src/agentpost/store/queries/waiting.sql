-- What office/tasks/waiting.py reads in order to say why mail waits.

-- name: approvals
SELECT id, request FROM approvals WHERE id IN :ids ORDER BY id DESC;

-- name: with_open_parts
SELECT c.message, c.agent FROM {copies.named} c
WHERE EXISTS (SELECT 1 FROM deliveries d WHERE {tasks.awaited_part});

-- name: serving
SELECT {deliveries.columns} FROM {copies.named} c CROSS JOIN deliveries d WHERE {tasks.serving};
