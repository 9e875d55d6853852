"""A CrewAI agent that is woken by its mail, and has the mail tools.

pip install crewai
agentpost run --as writer -- python crewai_agent.py
"""

import os
import sys
from pathlib import Path

from crewai import Agent
from crewai.mcp import MCPServerStdio

# These tell the tools who speaks, in which post office, and for which message.
env = {name: value for name, value in os.environ.items() if name.startswith("AGENTPOST_")}
mail = Path(env["AGENTPOST_MESSAGE_FILE"]).read_text(encoding="utf-8")

# Standard output is the reply. CrewAI prints there too, from threads that outlast `kickoff`.
reply, sys.stdout = sys.stdout, sys.stderr

agent = Agent(
    role="Writer",
    goal="Handle the message that another agent has sent. Your last words are the reply.",
    backstory="You write for a team of agents.",
    llm="openai/gpt-5",
    # CrewAI names the tools after the command, so a full path would make long names.
    mcps=[MCPServerStdio(command="agentpost", args=["mcp"], env=env)],
)
print(agent.kickoff(mail).raw, file=reply, flush=True)
