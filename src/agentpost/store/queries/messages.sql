-- Messages, and what belongs to them.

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
SELECT m.* FROM messages m WHERE m.id = :id AND {messages.readable};

-- name: add
INSERT INTO messages
VALUES (:id, :sender, :recipients, :kind, :purpose, :origin, :priority, :expects_reply, :thread,
        :reply_to, :cause, :chain, :depth, :checksum, :sent_at, :expires_at, :deadline, :subject,
        :attachments, :data, :body);

-- name: attach
INSERT INTO attachments VALUES (:message, :name, :content);

-- name: attachment
SELECT content FROM attachments WHERE message = :message AND name = :name;

-- name: key
SELECT fingerprint, message, thread, sent_at FROM keys WHERE sender = :sender AND key = :key;

-- name: add_key
INSERT INTO keys VALUES (:sender, :key, :fingerprint, :message, :thread, :sent_at);
