"""The agent-bridge drop-in. Programs import it as `bridge_api`, `bridge_core` and so on."""
