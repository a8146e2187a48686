"""Topics whose oldest records are in volumes, and the notes that stand in for them."""
