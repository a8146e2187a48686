"""Reading topics that `restore` has filled."""
