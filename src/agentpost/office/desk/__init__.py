"""Desks, which run operations for a caller: their protocol, and the one on a store."""
