"""One file for each host, with all that is particular to it."""
