-- Format 2 of the mail's tables.

-- The oldest format whose programs may still use this store. A step that only adds leaves it alone.
ALTER TABLE office ADD COLUMN oldest_format INTEGER NOT NULL DEFAULT 2;

ALTER TABLE deliveries RENAME COLUMN speech TO half_turn;
-- The end of the delay that its sender asked for, which outlasts a hold.
ALTER TABLE deliveries ADD COLUMN not_before INTEGER;

-- Format 1 had no constraint, so an edited export could bring in what the next one refuses.
UPDATE deliveries SET due_at = NULL WHERE state = 'in_progress' AND due_at = 0;
UPDATE deliveries SET answer = NULL WHERE state <> 'done' AND answer IS NOT NULL;
UPDATE deliveries SET token = NULL WHERE claims = 0 AND token IS NOT NULL;

-- The rows that office/engine/deliveries.py can make, and no others.
ALTER TABLE deliveries ADD CONSTRAINT possible_delivery CHECK (
    (token IS NULL OR claims > 0)
    AND (answer IS NULL OR state = 'done')
    AND CASE state
        WHEN 'unread' THEN TRUE
        WHEN 'in_progress' THEN due_at IS NULL OR due_at > 0
        ELSE due_at IS NULL AND report_at IS NULL
             AND (state = 'done' OR state = 'held' OR state = 'dead' OR state = 'expired'
                  OR state = 'cancelled')
    END
);
