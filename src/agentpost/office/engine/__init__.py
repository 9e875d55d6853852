"""What every operation stands on: its transaction, the rows, and a delivery's states."""
