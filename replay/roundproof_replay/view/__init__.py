"""A round and a pit as typed facts. Stories, pages, the API and `LivePit` draw on these."""
