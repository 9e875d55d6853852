-- Linked folders, and the files that have been synced.

-- name: linked
SELECT id, path, format, machine, linked, history_until, deliver, notes
FROM links WHERE linked = 1 ORDER BY id;

-- name: link
SELECT id, path, format, machine, linked, history_until, deliver, notes
FROM links WHERE path = :path;

-- name: save_link
INSERT INTO links (id, path, format, machine, linked, history_until, deliver, notes)
VALUES (:id, :path, :format, :machine, :linked, :history_until, :deliver, :notes)
ON CONFLICT (id) DO UPDATE
SET format = excluded.format, machine = excluded.machine, linked = excluded.linked,
    history_until = excluded.history_until, deliver = excluded.deliver, notes = excluded.notes;

-- name: readers
SELECT name, ready FROM agents WHERE folder = :path ORDER BY folded;

-- name: names
SELECT name FROM folder_mail WHERE link = :link AND box = :box;

-- name: file
SELECT link, box, name, digest, step, message, sender, agent, since
FROM folder_mail WHERE link = :link AND box = :box AND name = :name;

-- name: at_step
SELECT link, box, name, digest, step, message, sender, agent, since
FROM folder_mail WHERE link = :link AND step = :step;

-- name: save_file
INSERT INTO folder_mail (link, box, name, digest, step, message, sender, agent, since)
VALUES (:link, :box, :name, :digest, :step, :message, :sender, :agent, :since)
ON CONFLICT (link, box, name) DO UPDATE
SET digest = excluded.digest, step = excluded.step, message = excluded.message,
    sender = excluded.sender, agent = excluded.agent, since = excluded.since;

-- name: delete_file
DELETE FROM folder_mail WHERE link = :link AND box = :box AND name = :name;

-- name: open_requests
-- What :asker has put before :agent in the folder, and is still waiting to have answered.
SELECT {deliveries.columns}, {messages.columns} FROM folder_mail f
CROSS JOIN deliveries d CROSS JOIN messages m
WHERE f.link = :link AND f.step IN ('unread', 'read', 'closing') AND f.agent = :agent
  AND d.message = f.message AND d.agent = f.agent AND m.id = d.message
  AND d.asker = :asker AND (d.state = 'unread' OR d.state = 'in_progress');

-- name: latest
-- The newest mail from :sender to :agent that has passed through a folder, with its step.
SELECT f.step, {deliveries.columns}, {messages.columns}
FROM (SELECT step, message FROM folder_mail WHERE sender = :sender AND agent = :agent
      ORDER BY message DESC LIMIT :limit) f
CROSS JOIN deliveries d CROSS JOIN messages m
WHERE d.message = f.message AND d.agent = :agent AND m.id = d.message
ORDER BY f.message DESC;
