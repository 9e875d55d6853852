-- Indexes that keep the cost of one agent's calls independent of everyone else's mail.

-- An agent's claims under a lease. In deliveries_due they lie among all other claims and delays.
CREATE INDEX deliveries_leased ON deliveries (agent, changed_at)
    WHERE state = 'in_progress' AND token IS NOT NULL AND due_at > 0;

-- The notes on a request's progress.
CREATE INDEX messages_progress ON messages (reply_to) WHERE purpose = 'progress';

-- An agent's groups.
CREATE INDEX members_agent ON members (agent);
