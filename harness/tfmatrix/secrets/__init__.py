"""What is secret or private in a cell, and the one place that hides it: `publish`.

`finding` says which inputs are hidden. `dependence` says what cannot depend on them. For all the rest the
cell runs again with `decoys`, and `masking` keeps what those runs show too.
"""
