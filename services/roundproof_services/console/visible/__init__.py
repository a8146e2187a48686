"""The limit per operator: the ledger as one viewer may see it.

Pages, downloads and the API are given a `VisibleLedger` and never the file, so whatever they show
has passed through here. A test keeps the rest of the console from importing a reader.
"""
