"""The post office itself: its values, its rules, and the operations on its mail."""
