-- Agents, groups, and who is listening.

-- name: named
SELECT * FROM agents WHERE folded = :folded;

-- name: all
SELECT * FROM agents ORDER BY folded;

-- name: add
INSERT INTO agents
VALUES (:folded, :name, :about, :joined_at, :seen_at, :unread, :ready, :in_progress, :handling,
        :failing, :paused_until, :muted_at, :folder);

-- name: save
UPDATE agents
SET about = :about, seen_at = :seen_at, unread = :unread, ready = :ready,
    in_progress = :in_progress, handling = :handling, failing = :failing,
    paused_until = :paused_until, muted_at = :muted_at, folder = :folder
WHERE folded = :folded;

-- name: members
SELECT agent FROM members WHERE team = :team ORDER BY agent;

-- name: memberships
SELECT team, agent FROM members ORDER BY team;

-- name: enrol
INSERT INTO members VALUES (:team, :agent) ON CONFLICT DO NOTHING;

-- name: withdraw
DELETE FROM members WHERE team = :team AND agent = :agent;

-- name: listeners
SELECT * FROM listeners WHERE agent = :agent AND until > :now;

-- name: listen
INSERT INTO listeners VALUES (:agent, :id, :slots, :busy, :question, :machine, :pid, :until)
ON CONFLICT (agent, id) DO UPDATE
SET slots = excluded.slots, machine = excluded.machine, pid = excluded.pid, until = excluded.until;

-- name: leave
DELETE FROM listeners WHERE agent = :agent AND (id = :id OR until <= :now);
