"""What the agent-bridge drop-in keeps beside the mail: its tracker and its conversations."""
