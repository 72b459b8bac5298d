"""Where builds come from, how they are verified and pinned, and where they are kept."""
