"""The life of a terminal that a person has open: its address, its turns, and what it is told."""
