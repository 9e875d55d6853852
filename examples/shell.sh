#!/bin/sh
# Any program is an agent: `tr` serves a mailbox, and a script asks it.
set -eu

# A post office just for this example. Without this line it would be ~/.agentpost.
AGENTPOST_URL=$(mktemp -d)
export AGENTPOST_URL

agentpost join alice shouter >/dev/null

# Mail waits for an agent that is not running yet.
agentpost send shouter 'sent while you were out' --kind query --as alice >/dev/null

agentpost run --as shouter -- tr a-z A-Z >/dev/null 2>&1 &
worker=$!
trap 'kill "$worker"; wait "$worker" || :; rm -r "$AGENTPOST_URL"' EXIT

# `ask` waits for the answer, and prints it.
agentpost ask shouter 'hello, world' --as alice

# The answer to the earlier query is in alice's inbox.
agentpost inbox --as alice --wait 60
