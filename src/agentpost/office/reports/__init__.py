"""Read-only views over much mail, for a person: stuck mail, threads, tasks and traffic."""
