"""Reading HCL, and preparing a cell's private copy. The user's files are only ever read."""
