"""Administering a post office: its settings, its health, pruning, export and import."""
