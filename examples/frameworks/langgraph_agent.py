"""A LangGraph agent that is woken by its mail, and has the mail tools.

pip install langgraph langchain langchain-openai langchain-mcp-adapters
agentpost run --as writer -- python langgraph_agent.py
"""

import asyncio
import os
from pathlib import Path

from langchain.agents import create_agent
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_mcp_adapters.tools import load_mcp_tools

# These tell the tools who speaks, in which post office, and for which message. The adapters
# expand ${NAME} in a value, so the subject, which is another agent's text, is not passed on.
NAMES = ("AGENTPOST_URL", "AGENTPOST_TOKEN", "AGENTPOST_AGENT", "AGENTPOST_CLAIM")
INSTRUCTIONS = "Handle the message that another agent has sent. Your last words are the reply."


async def main() -> None:
    env = {name: os.environ[name] for name in NAMES if name in os.environ}
    mail = Path(os.environ["AGENTPOST_MESSAGE_FILE"]).read_text(encoding="utf-8")
    server = {"transport": "stdio", "command": "agentpost", "args": ["mcp"], "env": env}
    # Without a session, each call of a tool would start the server anew.
    async with MultiServerMCPClient({"agentpost": server}).session("agentpost") as session:
        tools = await load_mcp_tools(session)
        graph = create_agent("openai:gpt-5", tools, system_prompt=INSTRUCTIONS)
        state = await graph.ainvoke({"messages": [("user", mail)]})
    print(state["messages"][-1].text)


asyncio.run(main())
