"""The page behind an alert's link. It needs no sign-in, and so shows and does one thing only."""

from agentpost.server.alert_page.routes import create_app

__all__ = ["create_app"]
