"""The end of what each turn has said and done, kept beside its mail."""
