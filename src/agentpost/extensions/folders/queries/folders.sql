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

-- name: columns
f.link, f.box, f.name, f.digest, f.step, f.message, f.sender, f.agent, f.since,
f.ours, f.modified, f.dated, f.topic, f.correction;

-- name: names
SELECT name FROM folder_mail WHERE link = :link AND box = :box AND digest <> '';

-- name: names_in_place
-- Without those that have left their place, so that a listing shows when one is back.
{folders.names} AND step <> 'closing' AND step <> 'put_away';

-- name: file
SELECT {folders.columns} FROM folder_mail f
WHERE f.link = :link AND f.box = :box AND f.name = :name;

-- name: at_step
SELECT {folders.columns} FROM folder_mail f WHERE f.link = :link AND f.step = :step;

-- name: same_text
SELECT {folders.columns} FROM folder_mail f
WHERE f.link = :link AND f.digest = :digest AND f.box = :box
  AND f.modified >= :earliest AND f.modified <= :latest
ORDER BY f.modified DESC LIMIT 20;

-- name: save_file
INSERT INTO folder_mail (link, box, name, digest, step, message, sender, agent, since,
                         ours, modified, dated, topic, correction)
VALUES (:link, :box, :name, :digest, :step, :message, :sender, :agent, :since,
        :ours, :modified, :dated, :topic, :correction)
ON CONFLICT (link, box, name) DO UPDATE
SET digest = excluded.digest, step = excluded.step, message = excluded.message,
    sender = excluded.sender, agent = excluded.agent, since = excluded.since,
    ours = excluded.ours, modified = excluded.modified, dated = excluded.dated,
    topic = excluded.topic, correction = excluded.correction;

-- name: delete_file
DELETE FROM folder_mail WHERE link = :link AND box = :box AND name = :name;

-- name: open_requests
-- What :sender has put before :agent in the folder, and is still waiting to have answered.
SELECT {folders.columns}, {deliveries.columns}, {messages.columns} FROM folder_mail f
CROSS JOIN deliveries d CROSS JOIN messages m
WHERE f.link = :link AND f.step IN ('unread', 'read', 'missing', 'lost', 'closing')
  AND f.agent = :agent AND d.message = f.message AND d.agent = f.agent AND m.id = d.message
  AND d.asker = :sender AND (d.state = 'unread' OR d.state = 'in_progress');

-- name: of_pair
SELECT {folders.columns} FROM folder_mail f WHERE f.sender = :sender AND f.agent = :agent;

-- name: with_mail
CROSS JOIN deliveries d CROSS JOIN messages m
WHERE d.message = f.message AND d.agent = :agent AND m.id = d.message
ORDER BY f.message DESC;

-- name: latest
-- The newest mail from :sender to :agent that has passed through a folder.
SELECT {folders.columns}, {deliveries.columns}, {messages.columns}
FROM ({folders.of_pair} ORDER BY f.message DESC LIMIT 10) f {folders.with_mail};

-- name: on_topic
SELECT {folders.columns}, {deliveries.columns}, {messages.columns}
FROM ({folders.of_pair} AND f.topic = :topic ORDER BY f.message DESC LIMIT 5) f
{folders.with_mail};

-- name: with_id
SELECT {folders.columns}, {deliveries.columns}, {messages.columns}
FROM ({folders.of_pair} AND f.message = :message) f {folders.with_mail};
