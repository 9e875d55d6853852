"""The MCP door: the mail tools, for any transport of the official SDK."""
