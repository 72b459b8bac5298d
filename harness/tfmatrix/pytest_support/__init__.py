"""What the pytest plugin loads once it has met a case."""
