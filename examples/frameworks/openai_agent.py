"""An agent of the OpenAI Agents SDK that is woken by its mail, and has the mail tools.

pip install openai-agents
agentpost run --as writer -- python openai_agent.py
"""

import asyncio
import os
from pathlib import Path

from agents import Agent, Runner
from agents.mcp import MCPServerStdio

INSTRUCTIONS = "Handle the message that another agent has sent. Your last words are the reply."


async def main() -> None:
    # These tell the tools who speaks, in which post office, and for which message.
    env = {name: value for name, value in os.environ.items() if name.startswith("AGENTPOST_")}
    mail = Path(env["AGENTPOST_MESSAGE_FILE"]).read_text(encoding="utf-8")
    server = {"command": "agentpost", "args": ["mcp"], "env": env}
    # The SDK gives a tool 5 s by default, and another agent seldom answers that soon.
    async with MCPServerStdio(server, client_session_timeout_seconds=60) as tools:
        agent = Agent(name="Writer", model="gpt-5", instructions=INSTRUCTIONS, mcp_servers=[tools])
        result = await Runner.run(agent, mail)
    print(result.final_output)


asyncio.run(main())
