"""The JSON API under /v1, and the routes under /internal that the remote desk calls."""
