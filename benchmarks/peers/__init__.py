"""The programs that Roundproof is measured beside, each set up as its own docs advise."""
