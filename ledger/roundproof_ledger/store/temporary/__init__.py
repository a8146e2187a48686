"""Collections in nameless files, so that memory does not grow with the work."""
