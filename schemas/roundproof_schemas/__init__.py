"""Every wire format as a pydantic model. Internal: programs import these from `roundproof`."""
