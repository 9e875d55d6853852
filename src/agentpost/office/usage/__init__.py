"""What models' turns have used: recording it, and adding it up."""
