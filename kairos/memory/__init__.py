"""What Kairos knows about its owner."""
