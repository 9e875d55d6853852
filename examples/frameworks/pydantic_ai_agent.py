"""A Pydantic AI agent that is woken by its mail, and has the mail tools.

pip install pydantic-ai
agentpost run --as writer -- python pydantic_ai_agent.py
"""

import os
from pathlib import Path

from fastmcp.client.transports import StdioTransport
from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset

INSTRUCTIONS = "Handle the message that another agent has sent. Your last words are the reply."

# These tell the tools who speaks, in which post office, and for which message.
env = {name: value for name, value in os.environ.items() if name.startswith("AGENTPOST_")}
mail = Path(env["AGENTPOST_MESSAGE_FILE"]).read_text(encoding="utf-8")

server = StdioTransport("agentpost", ["mcp"], env=env, keep_alive=False)
# By default a server has 5 s to start, which a busy machine can miss.
tools = MCPToolset(server, init_timeout=60)
agent = Agent("openai:gpt-5", instructions=INSTRUCTIONS, toolsets=[tools])
print(agent.run_sync(mail).output)
