"""What Kafka's tools put around a record when they save it, and the order that it proves."""
