"""Gives the terminals that people have open their addresses, and brings their mail to them."""
