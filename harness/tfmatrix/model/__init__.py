"""The values that travel: versions, toolchains, steps and results. Nothing here does I/O."""
