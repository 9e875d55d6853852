"""The rules that mail obeys, each in one place."""
