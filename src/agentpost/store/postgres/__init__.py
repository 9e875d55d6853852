"""The PostgreSQL store, for agents on many machines."""
