"""The keys of agentpost.toml, and what each means.

The reader accepts these keys and no others, and docs/reference/team-file.md is generated from them.
"""

from agentpost.hosts.catalogue import HOSTS
from agentpost.hosts.role import LONGEST_INSTRUCTIONS
from agentpost.office.values.settings import CAPS

AT_THE_TOP = {
    "url": (
        "The post office: a folder, or a `postgresql://`, `http://` or `https://` URL. By default "
        "the project has one of its own."
    ),
    "operator": (
        "The member who is told when mail is stopped, and who is asked for approvals. By default "
        "it is the first person."
    ),
}

FOR_ANY_AGENT = {
    "about": "What the agent is for. The other agents are shown this.",
    "groups": 'The groups that it belongs to, such as `["devs"]`.',
    "person": (
        "`true` makes it a person, who has no host and no command. `me` and the operator are "
        "persons by default."
    ),
    "host": f"The agent program that runs it: {', '.join(f'`{name}`' for name in HOSTS)}.",
    "command": (
        "The program that handles each message, as a list of words. No shell is used. With an "
        "ACP host, it is the command that starts that host."
    ),
    **{cap: f"The rule `{cap}`, for this agent alone." for cap in CAPS},
}

FOR_HOST_OR_COMMAND = {
    "folder": "The folder in which it runs. By default it is the folder of the team file.",
    "env": (
        'Environment variables, such as `{ RUST_LOG = "warn" }`. The file is meant to be '
        "committed, so keep secrets out of it."
    ),
    "workers": "How many messages it handles at a time. The default is 1.",
    "timeout": 'How long one attempt may take, such as `"10m"`.',
}

FOR_HOST = {
    "model": 'The model, as the host spells it, such as `"sonnet"`.',
    "instructions": (
        f"What each of its sessions is told, in up to {LONGEST_INSTRUCTIONS:,} characters."
    ),
    "instructions_file": (
        "A file that holds the instructions. `up` reads it, so run `up` again after a change."
    ),
    "may_edit": "Whether it may edit the files in its folder.",
    "may_run": (
        'The commands that it may run, each by its first words, such as `["make test"]`. `[]` '
        'allows none, and `["*"]` allows any.'
    ),
    "profile": "Which of the host's own profiles or agents to use.",
    "from": (
        "Who may wake it with mail that comes over HTTP or from a linked folder: a list of names, "
        "`@groups` or `*`."
    ),
    "mail_tools_only": "`true` gives its turns the mail tools and no others.",
    "approvals": (
        "`true` asks the operator about tool calls that would otherwise be denied. The file must "
        "then have an `operator` or a person."
    ),
    "approval_timeout": 'How long such a question waits for its answer. The default is `"10m"`.',
}

FOR_LINK = {
    "folder": "A mailbox of letters, or a folder of role files, to link to the post office.",
    "reads_here": 'The agents who go on reading their mail in that folder, such as `["hermes"]`.',
}
