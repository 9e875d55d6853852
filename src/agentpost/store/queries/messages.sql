-- Messages, and what belongs to them.

-- name: columns
-- Those of message m, in the order of `MessageRow`.
m.id, m.sender, m.recipients, m.kind, m.purpose, m.origin, m.priority, m.expects_reply, m.thread,
m.reply_to, m.cause, m.chain, m.depth, m.checksum, m.sent_at, m.expires_at, m.deadline, m.subject,
m.attachments, m.data, m.body, m.parent, m.follows, m.guessed, m.counted;

-- name: readable
-- Whether :reader may read message m. NULL may read all. Held mail has not reached anyone.
(CAST(:reader AS TEXT) IS NULL OR m.sender = :reader OR EXISTS (
    SELECT 1 FROM deliveries mine
    WHERE mine.message = m.id AND mine.agent = :reader
      AND mine.state <> 'held' AND (mine.state <> 'cancelled' OR mine.claims > 0)));

-- name: in_thread
-- The ids in :thread. Its first message is not in the index, which spares most sends a write.
(SELECT CAST(:thread AS BIGINT) UNION ALL
 SELECT id FROM messages WHERE thread = :thread AND thread <> id);

-- name: get
-- rows: messages.id = :id, deliveries.message = :id
SELECT {messages.columns} FROM messages m WHERE m.id = :id AND {messages.readable};

-- name: outline
-- rows: messages.id = :id
-- The same with no content, which may be large.
SELECT id, sender, recipients, kind, purpose, origin, priority, expects_reply, thread, reply_to,
       cause, chain, depth, checksum, sent_at, expires_at, deadline, subject, '', '', '',
       parent, follows, guessed, counted
FROM messages WHERE id = :id;

-- name: guessed
SELECT 1 FROM messages WHERE id = :id AND guessed = 1;

-- name: add
-- rows: messages.id = :id, messages.thread = :thread, messages.checksum = :checksum
INSERT INTO messages (id, sender, recipients, kind, purpose, origin, priority, expects_reply,
    thread, reply_to, cause, chain, depth, checksum, sent_at, expires_at, deadline, subject,
    attachments, data, body,
    parent, follows, guessed, counted)
VALUES (:id, :sender, :recipients, :kind, :purpose, :origin, :priority, :expects_reply, :thread,
        :reply_to, :cause, :chain, :depth, :checksum, :sent_at, :expires_at, :deadline, :subject,
        :attachments, :data, :body, :parent, :follows, :guessed, :counted);

-- name: attach
INSERT INTO attachments (message, name, content) VALUES (:message, :name, :content);

-- name: attachment
SELECT content FROM attachments WHERE message = :message AND name = :name;

-- name: key
-- rows: keys.key = :key
SELECT fingerprint, message, thread, sent_at FROM keys WHERE sender = :sender AND key = :key;

-- name: add_key
-- rows: keys.key = :key
INSERT INTO keys (sender, key, fingerprint, message, thread, sent_at)
VALUES (:sender, :key, :fingerprint, :message, :thread, :sent_at);
