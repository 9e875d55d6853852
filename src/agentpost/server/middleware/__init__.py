"""What a request passes on its way to an interface: host check, token, rate limit and body."""
