-- The latest commits, in a ring, so that a client whose connection broke during COMMIT can find
-- out what came of it. pg_xact_status would not do: a crashed server gives an id out again.
CREATE TABLE receipts (
    slot      INTEGER PRIMARY KEY,
    xid       INTEGER NOT NULL,
    signature INTEGER NOT NULL  -- random, and known only to that transaction's client
) WITH (fillfactor = 80);

-- A claim leaves a dead index entry at the head of its queue, however large the table is.
ALTER TABLE deliveries SET (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 5000);
