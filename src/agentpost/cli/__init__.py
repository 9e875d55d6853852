"""The command line. A command is a function that fills a parser and returns what runs it."""
