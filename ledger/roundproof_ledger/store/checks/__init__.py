"""Making a file's indexes again from its entries, to check them or to mend them."""
