"""Engine 2: engine 1, for a pit that has controls."""
