"""Who is in the post office: the directory, who is listening, and tokens."""
