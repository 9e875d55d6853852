"""The default store: one SQLite file in a folder, with no daemon."""
