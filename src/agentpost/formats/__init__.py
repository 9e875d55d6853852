"""Small formats of text and file names that several interfaces share."""
