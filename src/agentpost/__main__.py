"""`python -m agentpost` is the `agentpost` command."""

from agentpost.cli.main import main

raise SystemExit(main())
