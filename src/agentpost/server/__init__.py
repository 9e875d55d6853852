"""The interfaces on HTTP: the JSON API, MCP, A2A and the dashboard, behind one check of tokens."""
