"""A whole team from one file, agentpost.toml.

Nothing here is public: the commands `init` and `up` are the interface.
"""
