"""Drop-ins for the tools that agentpost replaces."""
