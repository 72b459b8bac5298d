"""Results as words, grids and pages. Everything that is printed is printed here."""
