-- name: seen
-- lock: none
-- A writer that has the row is not waited for, since it may in turn be waiting for ours.
UPDATE agents SET seen_at = :seen_at
WHERE folded = (SELECT folded FROM agents WHERE folded = :folded FOR UPDATE SKIP LOCKED);
