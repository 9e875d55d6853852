"""Where a post office is kept. `interface` says what every store must do."""
