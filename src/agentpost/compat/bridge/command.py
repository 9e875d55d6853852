"""The `agent-bridge` command. Its marks and Chinese labels are what agents' prompts look for."""

from __future__ import annotations

import argparse
import asyncio
import json
import os
import sys
from collections.abc import Callable
from datetime import UTC, datetime

from agentpost import text
from agentpost.cli import output
from agentpost.cli.output import say
from agentpost.compat.bridge import openclaw
from agentpost.compat.bridge.agent_client import AgentClient
from agentpost.compat.bridge.api import AgentBridge, get_bridge
from agentpost.compat.bridge.directory import Directory, load_config
from agentpost.compat.bridge.errors import BridgeError, BridgeErrorCode, translating
from agentpost.compat.bridge.outgoing import DEFAULT_TIMEOUT
from agentpost.compat.bridge.results import session_of
from agentpost.errors import Error
from agentpost.office.values import headers
from agentpost.office.values.model import KINDS

_MARKS = {True: "✅", False: "❌"}


def main(argv: list[str] | None = None) -> int:
    """Run the command. It exits 0 on success, 1 on a failure or timeout, and 2 on wrong usage."""
    return _run(_parser(), argv)


def conversation_manager_main(argv: list[str] | None = None) -> int:
    """Run `python -m conversation_manager list`."""
    return _run(_module_parser("conversation_manager", "list", _list_conversations), argv)


def message_tracker_main(argv: list[str] | None = None) -> int:
    """Run `python -m message_tracker stats`."""
    return _run(_module_parser("message_tracker", "stats", _tracker_stats), argv)


def _run(parser: argparse.ArgumentParser, argv: list[str] | None) -> int:
    output.prepare()
    arguments = parser.parse_args(argv)
    if arguments.command is None:
        parser.print_help()
        return 0
    try:
        try:
            with translating():
                return asyncio.run(arguments.run(arguments)) or 0
        except BridgeError as error:
            say(f"❌ 错误：{error}")
            return 1
    except Error:  # Standard output is closed.
        return 1
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="agent-bridge",
        description="Talk to other agents through the post office.",
        epilog="AGENTPOST_URL names the post office, and AGENTPOST_AGENT or --as who speaks "
        "(default: the token's agent, else main).",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    made = {}
    for run in (_list, _send, _conversation, _history, _config, _ping, _notify, _ask, _stats):
        name = run.__name__[1:]
        made[name] = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
        made[name].add_argument("--as", dest="agent", metavar="NAME", help="the agent that speaks")
        made[name].set_defaults(run=run)
    for name in ("send", "conversation", "history"):
        made[name].add_argument("target", help="the other agent")
    made["send"].add_argument("message", help="the text; - reads it from standard input")
    made["send"].add_argument("--wait", action="store_true", help="wait for the answer")
    made["send"].add_argument("--thread", help="take a turn in this conversation, and wait")
    made["send"].add_argument(
        "--type", type=str.lower, choices=KINDS, help="write a header with this TASK_TYPE"
    )
    made["history"].add_argument("--limit", type=int, default=20, help="how many messages to show")
    for name in ("ping", "notify", "ask"):
        made[name].add_argument("--target", "-t", required=True, help="the other agent")
        made[name].add_argument("--message", "-m", required=name != "ping", help="the text")
    for name in ("send", "ping", "notify", "ask"):
        made[name].add_argument(
            "--timeout", type=float, default=DEFAULT_TIMEOUT, help="how many seconds to wait"
        )
    return parser


def _module_parser(
    module: str, command: str, run: Callable[[argparse.Namespace], object]
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m {module}")
    parser.add_argument("command", choices=[command], help=run.__doc__)
    parser.add_argument("--as", dest="agent", metavar="NAME", help="the agent to report on")
    parser.set_defaults(run=run)
    return parser


def _bridge(arguments: argparse.Namespace) -> AgentBridge:
    return AgentBridge(arguments.agent) if arguments.agent else get_bridge()


async def _list(arguments: argparse.Namespace) -> None:
    """List the agents, and whether each is allowed and listening."""
    config = load_config(None)
    rows = [("Agent ID", "名称", "工作区", "通信权限", "Listening")]
    for each in Directory(AgentClient(arguments.agent), config).agents():
        name, listening = f"{each.emoji} {each.name}".strip(), "yes" if each.is_active else "no"
        rows.append((each.id, name, each.workspace or "-", _MARKS[each.is_allowed], listening))
    if config and not config.enabled:
        say("⚠️  No agent may talk, because tools.agentToAgent.enabled is false.")
    say(output.table(rows))


async def _send(arguments: argparse.Namespace) -> None:
    """Send a message."""
    bridge, target, message = _bridge(arguments), arguments.target, arguments.message
    if message == "-":
        message = text.decode_standard_input(sys.stdin.buffer.read())
    if arguments.type:
        fields = headers.opening(bridge.source_agent, target, arguments.type)
        message = headers.write(fields, message)
    if arguments.thread:
        thread = bridge.get_conversation(arguments.thread)
        if thread and thread.target_agent.lower() != target.lower():
            fault = f"That conversation is with {thread.target_agent}, not with {target}."
            raise BridgeError(BridgeErrorCode.SESSION_NOT_FOUND, fault)
        turn = await bridge.continue_conversation(arguments.thread, message, arguments.timeout)
        if turn.error:
            raise BridgeError(BridgeErrorCode.TIMEOUT, turn.error.removeprefix("[TIMEOUT] "))
        run_id, reply = turn.run_id, turn.reply
    else:
        # With --wait, a task is waited for like any question.
        timeout = float(arguments.timeout) if arguments.wait else 0
        result = await bridge.core.send_with_retry(target, message, timeout, max_retries=1)
        run_id, reply = result.run_id, result.reply
    say(f"✅ Sent {run_id} to {target}.")
    if reply is not None:
        say(f"📝 回复：\n{reply}")


async def _conversation(arguments: argparse.Namespace) -> None:
    """Start a conversation of up to 5 turns."""
    bridge = _bridge(arguments)
    thread = await bridge.start_conversation(arguments.target, max_turns=5)
    speaker = f" --as {thread.source_agent}" if arguments.agent else ""
    say(f"线程 ID: {thread.thread_id}\n目标 Agent: {thread.target_agent}")
    say(
        f"For each turn: agent-bridge send {thread.target_agent} MESSAGE "
        f"--thread {thread.thread_id}{speaker}\nThe message [END] closes it."
    )


async def _history(arguments: argparse.Namespace) -> None:
    """Show the latest messages with an agent."""
    found = await _bridge(arguments).get_history(arguments.target, arguments.limit)
    say(f"会话键：{session_of(arguments.target)}")
    for message in found:
        sent = datetime.fromtimestamp(message["timestamp"] / 1000, UTC)
        say(f"\n{output.clock(sent)}  {message['sender']}\n{output.quoted(message['content'])}")
    if not found:
        say("No messages yet.")


async def _config(arguments: argparse.Namespace) -> None:
    """Show the settings that decide who may talk."""
    config, client = load_config(None), AgentClient(arguments.agent)
    enabled = config is None or config.enabled
    allowed = [each.id for each in Directory(client, config).agents() if each.is_allowed]
    say(f"启用状态：{_MARKS[enabled]} {'已启用' if enabled else '未启用'}")
    say(f"通信白名单：{', '.join((config and config.allow) or allowed) or '无'}")
    say(f"会话可见性：{config.visibility if config else 'all'}")
    absent = "" if config else " (not there, so the post office's agents and allow list apply)"
    say(f"openclaw.json: {os.path.abspath(openclaw.locate())}{absent}")
    say(f"Post office: {client.desk.location}, as {client.name}")
    if not enabled:
        say("To let agents talk, set tools.agentToAgent.enabled to true.")
    if config and config.visibility != "all":
        say('For injected tools to reach other agents, set tools.sessions.visibility to "all".')


async def _ping(arguments: argparse.Namespace) -> int:
    """Check that an agent answers."""
    answered = await _bridge(arguments).ping(arguments.target, arguments.timeout)
    say(f"{_MARKS[answered]} {arguments.target} {'answers' if answered else 'does not answer'}.")
    return 0 if answered else 1


async def _notify(arguments: argparse.Namespace) -> None:
    """Send without waiting."""
    result = await _bridge(arguments).core.send_with_retry(arguments.target, arguments.message, 0)
    say(f"✅ Sent {result.run_id} to {arguments.target}.")


async def _ask(arguments: argparse.Namespace) -> None:
    """Ask, and print the answer."""
    reply = await _bridge(arguments).ask(arguments.target, arguments.message, arguments.timeout)
    say(f"📝 回复：\n{reply}")


async def _stats(arguments: argparse.Namespace) -> None:
    """Print counts of messages and conversations, as JSON."""
    say(json.dumps(_bridge(arguments).get_stats(), ensure_ascii=False, indent=2))


async def _list_conversations(arguments: argparse.Namespace) -> None:
    """List the conversations that are not closed."""
    threads = _bridge(arguments).conversations.list_active_threads()
    say(f"📋 活跃对话线程：{len(threads)}")
    for each in threads:
        say(f"  {each.thread_id}: {each.source_agent} → {each.target_agent} ({each.turn_count} 轮)")


async def _tracker_stats(arguments: argparse.Namespace) -> None:
    """Count the tracked messages."""
    stats = _bridge(arguments).tracker.get_stats()
    say("📊 消息追踪器统计：")
    say(f"  等待中：{stats['pending_count']}")
    say(f"  历史记录：{stats['history_count']}")
    say(f"  状态分布：{stats['by_status']}")
