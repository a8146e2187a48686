"""Deciding recorded events again and comparing with the record. Internal."""
