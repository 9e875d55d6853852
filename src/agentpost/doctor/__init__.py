"""Looks for trouble in and around a post office, and names the fix. It fixes nothing."""
