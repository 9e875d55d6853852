-- What a server does for all its waiters at once.

-- name: with_mail
SELECT folded FROM agents WHERE ready > 0;

-- name: renew
-- lock: none
UPDATE listeners SET until = :until
WHERE agent = (SELECT name FROM agents WHERE folded = :folded)
  AND pid = :pid AND slots = 0 AND question IS NULL;
