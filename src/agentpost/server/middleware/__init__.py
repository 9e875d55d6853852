"""The checks that a request passes before any interface: host, token, rate limit and body."""
