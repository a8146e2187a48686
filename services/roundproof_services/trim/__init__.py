"""Deleting from Kafka what signed volumes are seen to hold."""
