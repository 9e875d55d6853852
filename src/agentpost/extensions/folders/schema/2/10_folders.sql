-- What lets a file be known again, and a reply find its request. model.py explains the columns.
ALTER TABLE folder_mail ADD COLUMN ours INTEGER NOT NULL DEFAULT 0;
ALTER TABLE folder_mail ADD COLUMN modified INTEGER NOT NULL DEFAULT 0;
ALTER TABLE folder_mail ADD COLUMN dated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE folder_mail ADD COLUMN topic TEXT NOT NULL DEFAULT '';
ALTER TABLE folder_mail ADD COLUMN correction INTEGER;

UPDATE folder_mail SET ours = 1
WHERE EXISTS (SELECT 1 FROM messages m WHERE m.id = folder_mail.message AND m.origin <> 'folder');

CREATE INDEX folder_mail_digest ON folder_mail (link, digest, box, modified);
CREATE INDEX folder_mail_topic ON folder_mail (sender, agent, topic, message);
