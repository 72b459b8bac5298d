"""Commands that find things out: they choose cells, run them, and read the results."""
