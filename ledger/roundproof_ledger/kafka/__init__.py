"""Reaching a Kafka cluster and reading ledgers from it."""
