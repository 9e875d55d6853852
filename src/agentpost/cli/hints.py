"""The hints that name the command's own options, by the code of the error."""

HINTS = {
    "already_finished": "To add something: agentpost send TO BODY --thread {id}",
    "forbidden": "Leave out --as and AGENTPOST_AGENT to speak as {token_of}, or use another token.",
    "invalid": "Reply without --{reply_option}.",
    "no_agent": "Add --as NAME, or set AGENTPOST_AGENT.",
    "no_post_office": "Check AGENTPOST_URL or --url. To start one there: agentpost join NAME",
    "not_yours": "Only its recipient can finish or answer it. If that is you, add --as NAME.",
}
