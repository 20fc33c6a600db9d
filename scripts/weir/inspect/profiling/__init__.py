"""What `weir profile` prints."""
