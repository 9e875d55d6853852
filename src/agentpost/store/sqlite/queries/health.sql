-- name: damage
PRAGMA integrity_check(5);
