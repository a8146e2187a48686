"""Every wire format. Internal: programs import the public models from `roundproof`."""
