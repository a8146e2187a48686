"""Following one pit on Kafka, without reading its history."""
