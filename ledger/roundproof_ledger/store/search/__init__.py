"""The search index, and the queries that a file and its volumes answer together."""
