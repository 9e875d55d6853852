"""Looks for problems in and around a post office, and says how to fix each. It changes nothing."""
