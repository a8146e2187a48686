"""What version 2 adds to events: keys, signatures and controls."""
