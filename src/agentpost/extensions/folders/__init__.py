"""What the post office keeps about linked folders, and the operations of their courier."""
