"""`bisect`: finds every release at which behaviour changes."""
