-- What the dashboard needs in order to find one sender's requests among a million messages.

-- The requests that are a part of no other. A person's note becomes one if it wakes a model.
CREATE INDEX messages_asked ON messages (sender, id)
    WHERE parent IS NULL AND purpose = 'message' AND (expects_reply = 1 OR by_person = 1);

-- The requests that have ended with a bad result or a notice.
CREATE INDEX deliveries_ended_badly ON deliveries (asker, message)
    WHERE asker IS NOT NULL AND (told IS NOT NULL OR code = 'failed');

-- The code of the failure behind an outage, with its values, as a JSON object or empty.
ALTER TABLE agents ADD COLUMN down_details TEXT NOT NULL DEFAULT '';
