"""What users write, and its expansion into cells."""
