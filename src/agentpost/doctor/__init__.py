"""Looks for trouble in and around a post office, and names the cure. It mends nothing."""
