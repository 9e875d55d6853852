"""The hints that name the command's own options, by the code of the error."""

HINTS = {
    "already_finished": "To add something: agentpost send TO BODY --thread {id}",
    "forbidden": "Leave out --as and AGENTPOST_AGENT to speak as {token_of}, or use another token.",
    "invalid": "Reply without --{reply_option}.",
    "no_agent": "Add --as NAME, or set AGENTPOST_AGENT.",
    "no_post_office": (
        "Check AGENTPOST_URL or --url. To start one there: agentpost join NAME\n"
        "Or, for the team in an agentpost.toml: agentpost up"
    ),
    "not_claimed": (
        "Claim it first: agentpost inbox --as NAME\n"
        "With --as NAME, `done` and `reply` also take the id of mail that `inbox --peek` shows."
    ),
    "not_yours": "Only {recipients} can finish or answer it. If that is you, add --as NAME.",
    "nothing_to_wait_for": (
        "First hand a part of it on: agentpost send TO BODY --kind delegate --cause CLAIM\n"
        "Or else give its result: agentpost reply CLAIM RESULT"
    ),
    "open_mail": (
        "Nothing was changed. Let it be finished, or cancel it: agentpost leave {name} --cancel"
    ),
    "unread_addition": (
        "Nothing was sent. Read it first: agentpost thread {id}\n"
        "Then finish it (agentpost done {id}) or answer it, and reply again."
    ),
}
