-- How connections and transactions begin and end.

-- name: server
SELECT current_setting('server_encoding'), to_regclass('agentpost.office') IS NOT NULL,
       pg_backend_pid();

-- name: settings
-- They end with the transaction, since a pooler may hand the session to another program.
-- Every query is written for an index, and joins by nested loops. A queue's tables swing between
-- empty and huge faster than statistics follow, so the planner is not left to guess otherwise.
SELECT count(set_config(name, value, true)) FROM (VALUES
    ('search_path', 'agentpost'),
    ('lock_timeout', CAST(:wait AS TEXT)),
    ('idle_in_transaction_session_timeout',
     coalesce(CAST(:idle AS TEXT), current_setting('idle_in_transaction_session_timeout'))),
    ('synchronous_commit', CASE WHEN :synced = 0 THEN 'off'
                           ELSE replace(current_setting('synchronous_commit'), 'off', 'on') END),
    ('client_min_messages', 'error'),
    ('plan_cache_mode', 'force_generic_plan'),
    ('enable_seqscan', 'off'),
    ('enable_bitmapscan', 'off'),
    ('enable_hashjoin', 'off'),
    ('enable_mergejoin', 'off'),
    ('enable_material', 'off'),
    ('max_parallel_workers_per_gather', '0'),
    ('jit', 'off')
) AS settings (name, value);

-- name: found
-- Asks the catalogue itself, since to_regclass may answer from before the lock was granted.
SELECT count(*), count(c.oid) FROM pg_namespace n
LEFT JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = 'office'
WHERE n.nspname = 'agentpost';

-- name: exclude_readers
-- An upgrade waits here for the readers under way, before it holds any table that they may need.
LOCK TABLE office;

-- name: await_upgrade
-- It takes no snapshot. A query that had waited would see the new tables under the old format.
LOCK TABLE agentpost.office IN ACCESS SHARE MODE;

-- name: limit_wait
-- For the statement above, before which the settings would take the snapshot.
SET LOCAL lock_timeout = '16s';

-- name: others
SELECT count(*) FROM pg_stat_activity
WHERE datname = current_database() AND application_name = 'agentpost' AND pid <> pg_backend_pid();

-- name: begin_read
BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

-- name: begin_light
BEGIN ISOLATION LEVEL REPEATABLE READ;

-- name: begin_write
-- Each statement sees all that was committed before it, so all that earlier holders of the lock did.
BEGIN ISOLATION LEVEL READ COMMITTED;

-- name: key
-- "AgPo" in ASCII.
1097289839;

-- name: lock
SELECT pg_advisory_xact_lock({session.key}), txid_current();

-- name: evict
-- The idle timeout misses a client that stopped halfway through sending or receiving.
SELECT pg_terminate_backend(a.pid) FROM pg_locks l JOIN pg_stat_activity a ON a.pid = l.pid
WHERE l.locktype = 'advisory' AND l.classid = 0 AND l.objid = {session.key} AND l.objsubid = 1
  AND l.granted AND a.datname = current_database() AND a.usename = current_user
  AND a.wait_event_type = 'Client'
  AND a.state_change < clock_timestamp() - :idle * interval '1 millisecond';

-- name: sign
INSERT INTO receipts (slot, xid, signature) VALUES (:xid % 65536, :xid, :signature)
ON CONFLICT (slot) DO UPDATE SET xid = excluded.xid, signature = excluded.signature;

-- name: receipt
SELECT xid, signature FROM receipts WHERE slot = :xid % 65536;

-- name: ring
SELECT pg_notify('agentpost_' || channel, '') FROM unnest(string_to_array(:channels, ' ')) channel;

-- name: latest
-- What a waiter watches where it cannot be notified. Any commit on the server changes it.
SELECT CAST(txid_current_snapshot() AS TEXT);

-- name: commit
COMMIT;

-- name: rollback
ROLLBACK;
