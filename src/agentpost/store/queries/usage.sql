-- What turns have used. A NULL :agent stands for all of them.

-- name: get
SELECT agent, key, at, message, thread, chain, request, millis, tokens, usd FROM usage
WHERE agent = :agent AND key = :key;

-- name: add
INSERT INTO usage (agent, key, at, message, thread, chain, request, millis, tokens, usd)
VALUES (:agent, :key, :at, :message, :thread, :chain, :request, :millis, :tokens, :usd);

-- name: remove
DELETE FROM usage WHERE agent = :agent AND key = :key;

-- name: add_to_totals
INSERT INTO usage_totals (period, agent, turns, millis, tokens, usd, with_tokens, with_price)
VALUES (:period, :agent, :turns, :millis, :tokens, :usd, :with_tokens, :with_price)
ON CONFLICT (period, agent) DO UPDATE
SET turns = usage_totals.turns + excluded.turns,
    millis = usage_totals.millis + excluded.millis,
    tokens = usage_totals.tokens + excluded.tokens,
    usd = usage_totals.usd + excluded.usd,
    with_tokens = usage_totals.with_tokens + excluded.with_tokens,
    with_price = usage_totals.with_price + excluded.with_price;

-- name: of_agent
(CAST(:agent AS TEXT) IS NULL OR agent = :agent);

-- name: sums
-- Those of rows of `usage`, as `usage_totals` has them.
count(*) AS turns, CAST(coalesce(sum(millis), 0) AS INTEGER) AS millis,
CAST(coalesce(sum(tokens), 0) AS INTEGER) AS tokens, coalesce(sum(usd), 0) AS usd,
count(tokens) AS with_tokens, count(usd) AS with_price;

-- name: sums_of_sums
CAST(sum(turns) AS INTEGER), CAST(sum(millis) AS INTEGER), CAST(sum(tokens) AS INTEGER), sum(usd),
CAST(sum(with_tokens) AS INTEGER), CAST(sum(with_price) AS INTEGER);

-- name: periods
-- All from :since on. Single turns are read only up to :whole, where the first whole period begins.
SELECT CAST(:since AS INTEGER) AS period, agent, {usage.sums} FROM usage
WHERE at >= :since AND at < :whole AND {usage.of_agent} GROUP BY agent
UNION ALL
SELECT period, agent, turns, millis, tokens, usd, with_tokens, with_price FROM usage_totals
WHERE period >= :whole AND turns > 0 AND {usage.of_agent};

-- name: by_agent
SELECT agent, {usage.sums_of_sums} FROM ({usage.periods}) AS periods GROUP BY agent;

-- name: by_step
SELECT period / :step, {usage.sums_of_sums} FROM ({usage.periods}) AS periods GROUP BY 1;

-- name: between
at >= :since AND at < :before AND {usage.of_agent};

-- name: oldest_of_window
-- From when on to read the latest :window turns, if there are more than that.
SELECT at FROM usage WHERE {usage.between} ORDER BY at DESC LIMIT 1 OFFSET :window;

-- name: by_thread
SELECT thread, {usage.sums} FROM usage WHERE {usage.between} AND thread IS NOT NULL GROUP BY thread;

-- name: by_chain
-- The `+ 0` keeps SQLite from walking the index of chains, which covers all time.
SELECT chain + 0, {usage.sums} FROM usage WHERE {usage.between} AND chain + 0 IS NOT NULL GROUP BY 1;

-- name: above
-- The message toward which the turns on message m count, if there is one: its parent, or the
-- beginning of its conversation. One :agent may not be able to read that, so it is given none.
CASE WHEN CAST(:agent AS TEXT) IS NOT NULL THEN NULL
     WHEN m.parent < m.id THEN m.parent
     WHEN m.thread < m.id AND m.kind = 'collaborate'
          AND (SELECT kind FROM messages WHERE id = m.thread) = 'collaborate' THEN m.thread END;

-- name: by_request
-- Each request's sums are carried up to its topmost request.
WITH RECURSIVE spent AS (
    -- As a sum, so that SQLite reads by time, and not all of the index of requests.
    SELECT request + 0 AS request, {usage.sums} FROM usage
    WHERE {usage.between} AND request IS NOT NULL GROUP BY 1
), carried (id, above, turns, millis, tokens, usd, with_tokens, with_price) AS (
    SELECT request, {usage.above}, turns, millis, tokens, usd, with_tokens, with_price
    FROM spent LEFT JOIN messages m ON m.id = request
    UNION ALL
    SELECT above, {usage.above}, turns, millis, tokens, usd, with_tokens, with_price
    FROM carried LEFT JOIN messages m ON m.id = above WHERE above IS NOT NULL
)
SELECT id, {usage.sums_of_sums} FROM carried WHERE above IS NULL GROUP BY id;

-- name: of_request
-- A subtask is younger than its parent, which an edited export need not respect.
-- CROSS JOIN fixes the order for SQLite, which would otherwise read all of `usage`.
WITH RECURSIVE tree (id) AS (
    SELECT CAST(:request AS INTEGER)
    UNION ALL
    SELECT m.id FROM tree JOIN messages m ON m.parent = tree.id WHERE m.id > tree.id
)
SELECT {usage.sums} FROM tree CROSS JOIN usage WHERE usage.request = tree.id AND {usage.of_agent};

-- name: turns_of_chain
SELECT agent FROM usage WHERE chain = :chain LIMIT :limit;

-- name: spent_by_period
SELECT period, turns, tokens, usd FROM ({usage.periods}) AS periods ORDER BY period;

-- name: spent_by_turn
-- SQLite finds the agent's turns in the index of times, and reads no other agent's rows.
SELECT u.at, 1, coalesce(u.tokens, 0), coalesce(u.usd, 0)
FROM (SELECT agent, key FROM usage WHERE at >= :since AND at < :until AND agent || '' = :agent) own
CROSS JOIN usage u WHERE u.agent = own.agent AND u.key = own.key ORDER BY u.at;

-- name: setting
SELECT value FROM settings WHERE name = :name;
