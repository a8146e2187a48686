"""What a wallet needs to read its instructions."""
