"""Which values are personal, and keeping them out of sight."""
