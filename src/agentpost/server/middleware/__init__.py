"""What a request passes on its way to a door: host check, token, rate limit and body."""
