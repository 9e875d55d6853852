"""Which mail belongs to which A2A task."""
