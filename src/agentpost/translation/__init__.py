"""What people read in the dashboard and in alerts, in English or Chinese."""
