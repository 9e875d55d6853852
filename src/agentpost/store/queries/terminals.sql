-- Terminals. `TerminalRow` in office/agents/terminals.py names the columns.

-- name: select
SELECT t.agent, t.machine, t.handle, t.pid, t.session, t.project, t.senders, t.wakeable, t.seen_at,
       t.watcher, t.claims, t.turn, t.reminded, t.corrected, t.failures, t.quiet_until, t.introduced
FROM terminals t JOIN agents a ON a.name = t.agent;

-- name: of
{terminals.select} WHERE t.agent = :agent;

-- name: open
{terminals.select} WHERE a.terminal IN ('idle', 'working') ORDER BY a.folded;

-- name: with_handle
{terminals.select}
WHERE t.machine = :machine AND t.handle = :handle AND a.terminal IN ('idle', 'working');

-- name: closed_with_session
{terminals.select} WHERE t.session = :session AND a.host = :host AND a.terminal = 'closed';

-- name: closed_before
{terminals.select} WHERE t.seen_at < :time AND a.terminal = 'closed';

-- name: save
INSERT INTO terminals (agent, machine, handle, pid, session, project, senders, wakeable, seen_at,
                       watcher, claims, turn, reminded, corrected, failures, quiet_until,
                       introduced)
VALUES (:agent, :machine, :handle, :pid, :session, :project, :senders, :wakeable, :seen_at,
        :watcher, :claims, :turn, :reminded, :corrected, :failures, :quiet_until, :introduced)
ON CONFLICT (agent) DO UPDATE
SET machine = excluded.machine, handle = excluded.handle, pid = excluded.pid,
    session = excluded.session, project = excluded.project, senders = excluded.senders,
    wakeable = excluded.wakeable, seen_at = excluded.seen_at, watcher = excluded.watcher,
    claims = excluded.claims, turn = excluded.turn, reminded = excluded.reminded,
    corrected = excluded.corrected, failures = excluded.failures,
    quiet_until = excluded.quiet_until, introduced = excluded.introduced;

-- name: remove
DELETE FROM terminals WHERE agent = :agent;

-- name: open_mail
SELECT {deliveries.columns} FROM deliveries d
WHERE d.agent = :agent AND d.state IN ('unread', 'in_progress') ORDER BY d.message;

-- name: add_recipient
UPDATE messages SET recipients = :recipients WHERE id = :id;

-- name: open_request
-- One of the requests that :agent has sent and that have not ended.
SELECT d.message FROM deliveries d
WHERE d.asker = :agent AND d.state IN ('unread', 'in_progress', 'held') LIMIT 1;

-- name: unjudged
-- Due mail that is not yet known to wait for a person's next prompt.
SELECT {deliveries.with_message}
WHERE d.due_at = 0 AND d.agent = :agent
  AND d.code NOT IN ('barred_terminal', 'barred_interrupted')
ORDER BY d.priority, d.message LIMIT :limit;

-- name: agents
-- The members that are no terminal's own address, with persons and described agents first.
SELECT {agents.columns} FROM agents a
WHERE left_at IS NULL AND is_terminal = 0 AND terminal IS NULL
ORDER BY coalesce(person, 0) <> 1, about = '', folded LIMIT :limit;
