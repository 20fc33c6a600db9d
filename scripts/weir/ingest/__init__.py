"""From the inbox to raw."""
