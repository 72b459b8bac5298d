"""A project, its cases, and their expansion into cells."""
