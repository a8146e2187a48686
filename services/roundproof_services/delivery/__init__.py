"""Delivery of wallet instructions over HTTP, for operators without access to Kafka."""
