-- The kept events of turns.

-- name: select
SELECT id, at, agent, message, token, type, label, text FROM turn_events;

-- name: last_id
SELECT max(id) FROM turn_events;

-- name: after
{tails.select} WHERE id > :after ORDER BY id LIMIT :limit;

-- name: after_of_agent
{tails.select} WHERE agent = :agent AND id > :after ORDER BY id LIMIT :limit;

-- name: latest
{tails.select} ORDER BY id DESC LIMIT :limit;

-- name: latest_of_agent
{tails.select} WHERE agent = :agent ORDER BY id DESC LIMIT :limit;

-- name: of_turn
{tails.select} WHERE message = :message AND agent = :agent AND token = :token ORDER BY upto;

-- name: turns_for
-- The latest turns on a message, or on other mail for its sake.
SELECT message, agent, token FROM turn_events
WHERE (message = :id OR (request = :id AND request <> message))
  AND (CAST(:agent AS TEXT) IS NULL OR agent = :agent)
GROUP BY message, agent, token ORDER BY min(id) DESC LIMIT :limit;

-- name: end_of_turn
SELECT request, upto FROM turn_events
WHERE message = :message AND agent = :agent AND token = :token ORDER BY upto DESC LIMIT 1;

-- name: add
INSERT INTO turn_events (id, at, agent, message, token, request, upto, type, label, text)
VALUES (:id, :at, :agent, :message, :token, :request, :upto, :type, :label, :text);

-- name: trim
-- The start stays, since it says what the turn was about.
DELETE FROM turn_events
WHERE message = :message AND agent = :agent AND token = :token AND upto <= :upto
  AND type <> 'start';

-- name: drop_old_turns
DELETE FROM turn_events
WHERE message = :message AND agent = :agent AND token NOT IN (
    SELECT token FROM turn_events WHERE message = :message AND agent = :agent
    GROUP BY token ORDER BY max(id) DESC LIMIT :keep);
