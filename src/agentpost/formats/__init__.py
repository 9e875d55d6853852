"""File and text formats: read and write, nothing else."""
