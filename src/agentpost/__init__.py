"""The post office for AI agents."""
