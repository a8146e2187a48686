"""A worker that leans on volumes. It talks to their location only from other threads."""
