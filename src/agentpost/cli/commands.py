"""The table of commands. Only the module of the one that is called gets imported."""

from importlib import import_module

from agentpost.cli import options

SECTIONS: dict[str, dict[str, tuple[str, str]]] = {
    "Start": {
        "demo": ("demo:demo", "watch four agents finish a task, though one is killed"),
        "init": ("team:init", "write a first agentpost.toml, from the hosts that are installed"),
        "up": ("team:up", "set up the team in agentpost.toml, and serve it"),
        "join": ("agents:join", "register agents, and create the post office if need be"),
        "leave": ("agents:leave", "retire an agent; its history stays"),
        "agents": ("agents:agents", "list the agents, what each is doing, and their mail"),
        "run": ("run:run", "serve an agent's mail with a command, or by waking its host"),
        "connect": ("hosts:connect", "give a host such as Claude Code the mail tools"),
        "disconnect": ("hosts:disconnect", "undo connect"),
        "mcp": ("mcp:mcp", "serve the mail tools over MCP, on standard input and output"),
    },
    "Write": {
        "send": ("writing:send", "send a message"),
        "ask": ("writing:ask", "send a question, and wait for its answer"),
        "reply": ("writing:reply", "answer a claimed message, which finishes it"),
        "pin": ("pins:pin", "pin a standing rule for woken agents, or list the pins"),
        "unpin": ("pins:unpin", "remove a standing rule"),
    },
    "Read": {
        "inbox": ("reading:inbox", "claim the next message, or wait for one"),
        "done": ("reading:done", "finish claims without an answer"),
        "fail": ("reading:fail", "give up an attempt; the message comes again later"),
        "extend": ("reading:extend", "keep a claim for longer"),
        "accept": ("reading:accept", "take a task on, and keep its claim until its deadline"),
        "progress": ("reading:progress", "note how a task goes, without waking anyone"),
        "defer": ("reading:defer", "keep a task open while others work on its parts"),
        "usage": ("cost:usage", "report what a program's own model has used"),
        "attachment": ("reading:attachment", "save a message's attachments"),
    },
    "Look": {
        "status": ("status:status", "show what each recipient has done with a message"),
        "tasks": ("status:tasks", "list the tasks that you owe, and those you wait for"),
        "results": ("results:results", "list your latest requests, with their results and costs"),
        "thread": ("thread:thread", "show a conversation"),
        "trace": ("status:trace", "show a message's causes, and its request with all subtasks"),
        "cost": ("cost:cost", "show the turns, tokens and price that agents have used"),
        "watch": ("watching:watch", "follow what agents say and do, as it happens"),
        "tail": ("watching:tail", "show what a turn said and did, and how it ended"),
        "log": ("log:log", "show the history, or follow it"),
        "search": ("search:search", "find messages by words, agent, kind and time"),
    },
    "Step in": {
        "approvals": ("approvals:approvals", "list the tool calls that wait for approval"),
        "approve": ("approvals:approve", "let a woken turn make its tool call, once"),
        "refuse": ("approvals:refuse", "deny a woken turn its tool call"),
        "held": ("control:held", "list the mail that a rule has stopped"),
        "release": ("control:release", "deliver held mail, and let its conversation go on"),
        "dead": ("control:dead", "list the mail that has failed on every attempt"),
        "retry": ("control:retry", "give dead or expired mail fresh attempts"),
        "cancel": ("control:cancel", "cancel messages, with their subtasks"),
        "close": ("control:close", "end a conversation"),
        "reopen": ("control:reopen", "let a conversation go on, with more turns"),
        "mute": ("control:mute", "hold the mail from an agent, or in a thread"),
        "unmute": ("control:unmute", "undo mute"),
        "attach": ("attach:attach", "stop an agent's turn, and open its session in this terminal"),
        "pause": ("pausing:pause", "stop waking agents, and keep their mail"),
        "resume": ("pausing:resume", "end a pause, or close an agent's circuit breaker"),
        "config": ("config:config", "show or set the rules"),
    },
    "Folders": {
        "letters": ("letters:letters", "use a shared folder of Markdown letters"),
        "link": ("links:link", "join a folder of letters or role files to the post office"),
        "unlink": ("links:unlink", "undo link"),
        "sync": ("links:sync", "carry mail to and from the linked folders once"),
        "confirm": ("links:confirm", "accept a letter as the answer to a request"),
    },
    "Operate": {
        "serve": ("serve:serve", "serve the HTTP API, MCP, A2A and the dashboard"),
        "dashboard": ("dashboard:dashboard", "open the dashboard, signed in"),
        "alerts": ("alerts:alerts", "notify a person in a chat app or by email"),
        "token": ("token:token", "create, list and revoke tokens for the HTTP API"),
        "doctor": ("doctor:doctor", "look for problems, and say how to fix each"),
        "export": ("admin:export", "write everything as JSON Lines"),
        "import": ("admin:import_", "add an export to this post office"),
        "backup": ("admin:backup", "copy the post office while agents write"),
        "prune": ("admin:prune", "delete old finished mail"),
        "migrate": ("admin:migrate", "upgrade the post office to this release's format"),
        "completion": ("completion:completion", "print the script that completes commands"),
    },
}

COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}

NOT_FOR_TURNS = {
    "run",
    "attach",
    "connect",
    "disconnect",
    "serve",
    "dashboard",
    "alerts",
    "backup",
    "migrate",
    "link",
    "unlink",
    "sync",
    "release",
}
"""These act on a post office outside its operations, or may get by without any that is refused.

So does `up`, which finds its post office by itself.
"""


def define(name: str, parser: options.Parser) -> options.Run:
    """Fill a parser with a command's arguments. The function's docstring is its help."""
    target, summary = COMMANDS[name]
    module, _, function = target.partition(":")
    command = getattr(import_module(f"agentpost.cli.{module}"), function)
    parser.description = (command.__doc__ or summary).replace("\n    ", "\n")
    run: options.Run = command(parser)
    options.add_shared(parser)
    return run
