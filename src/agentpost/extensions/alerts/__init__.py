"""Finds what a person should be alerted to. What has been sent is recorded in `alerts/`."""
