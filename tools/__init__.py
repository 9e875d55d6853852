"""Programs for those who work on agentpost. They are not installed with it."""
