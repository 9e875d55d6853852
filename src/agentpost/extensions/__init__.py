"""Add-ons to the post office. Each owns its operations, SQL, export records and pruning."""
