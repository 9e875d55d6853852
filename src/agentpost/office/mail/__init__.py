"""The operations on mail: sending, claiming, answering, and stepping in."""
