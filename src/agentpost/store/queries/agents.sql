-- Agents, groups, and who is listening.

-- name: columns
-- Those of agent a, in the order of `AgentRow`.
a.folded, a.name, a.about, a.joined_at, a.seen_at, a.unread, a.ready, a.in_progress, a.handling,
a.failing, a.paused_until, a.muted_at, a.folder, a.down_since, a.down_reason, a.left_at,
a.down_until, a.person, a.paused_at, a.interrupted_at, a.host, a.model, a.workdir, a.terminal,
a.is_terminal, a.down_details;

-- name: named
SELECT {agents.columns} FROM agents a WHERE folded = :folded;

-- name: several
SELECT {agents.columns} FROM agents a WHERE folded IN :names;

-- name: all
SELECT {agents.columns} FROM agents a
WHERE left_at IS NULL AND coalesce(terminal, '') <> 'closed' ORDER BY folded;

-- name: everyone
-- Those whom the address `*` reaches.
SELECT name FROM agents WHERE left_at IS NULL AND is_terminal = 0 ORDER BY folded;

-- name: add
INSERT INTO agents (folded, name, about, joined_at, seen_at, unread, ready, in_progress, handling,
    failing, paused_until, muted_at, folder, down_since, down_reason, left_at, down_until,
    person, paused_at, interrupted_at, host, model, workdir, terminal, is_terminal,
    down_details)
VALUES (:folded, :name, :about, :joined_at, :seen_at, :unread, :ready, :in_progress, :handling,
        :failing, :paused_until, :muted_at, :folder, :down_since, :down_reason, :left_at,
        :down_until, :person, :paused_at, :interrupted_at, :host, :model, :workdir, :terminal,
        :is_terminal, :down_details);

-- name: save
UPDATE agents
SET about = :about, seen_at = :seen_at, unread = :unread, ready = :ready,
    in_progress = :in_progress, handling = :handling, failing = :failing,
    paused_until = :paused_until, muted_at = :muted_at, folder = :folder,
    down_since = :down_since, down_reason = :down_reason, left_at = :left_at,
    down_until = :down_until, person = :person, paused_at = :paused_at,
    interrupted_at = :interrupted_at, host = :host, model = :model, workdir = :workdir,
    terminal = :terminal, is_terminal = :is_terminal, down_details = :down_details
WHERE folded = :folded;

-- name: count
UPDATE agents SET seen_at = :seen_at, unread = :unread, ready = :ready, in_progress = :in_progress,
    handling = :handling
WHERE folded = :folded;

-- name: seen
UPDATE agents SET seen_at = :seen_at WHERE folded = :folded;

-- name: members
SELECT agent FROM members WHERE team = :team ORDER BY agent;

-- name: memberships
SELECT team, agent FROM members ORDER BY team;

-- name: groups_of
SELECT team, agent FROM members WHERE agent IN :names ORDER BY team;

-- name: enrol
INSERT INTO members (team, agent) VALUES (:team, :agent) ON CONFLICT DO NOTHING;

-- name: withdraw
DELETE FROM members WHERE team = :team AND agent = :agent;

-- name: listeners
SELECT agent, id, slots, busy, question, machine, pid, until, yields, asked_back FROM listeners
WHERE agent IN :names;

-- name: listen
-- lock: none
INSERT INTO listeners (agent, id, slots, busy, question, machine, pid, until, yields)
VALUES (:agent, :id, :slots, :busy, :question, :machine, :pid, :until, :yields)
ON CONFLICT (agent, id) DO UPDATE
SET slots = excluded.slots, machine = excluded.machine, pid = excluded.pid, until = excluded.until;

-- name: ask_back
UPDATE listeners SET asked_back = :message WHERE agent = :agent AND id = :id;

-- name: withdraw_everywhere
DELETE FROM members WHERE agent = :agent;

-- name: leave
DELETE FROM listeners WHERE agent = :agent AND (id = :id OR until <= :now);

-- name: stop_waiting
-- lock: none
-- Never for an `ask`: who answers one decides by its row, so that must end in its turn.
DELETE FROM listeners WHERE agent = :agent AND (id = :id OR until <= :now);
