"""`shrink`: cuts a configuration down to the few lines that still show its bug."""
