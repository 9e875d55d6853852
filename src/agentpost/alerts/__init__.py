"""Alerts: telling a person, wherever they are, what waits for them. An alert consumes nothing."""
