"""The MCP interface: the mail tools, for any transport of the official SDK."""
