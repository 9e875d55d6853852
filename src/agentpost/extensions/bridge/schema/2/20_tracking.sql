-- Format 1 waited for ever to hear what came of mail that its sender carried. Such mail gets an
-- hour, unless it is a request that was accepted: then the tool's own run id has replaced the
-- message's, which has 12 characters.
UPDATE deliveries SET due_at = changed_at + 3600000
WHERE state = 'in_progress' AND due_at IS NULL AND claims = 0 AND EXISTS (
    SELECT 1 FROM tracked t
    WHERE t.message = deliveries.message AND t.carried = 1 AND t.delivered_at IS NULL
      AND (deliveries.asker IS NULL OR length(t.run_id) = 12));
