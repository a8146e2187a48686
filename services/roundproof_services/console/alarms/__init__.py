"""What needs a look, kept up to date in the background."""
