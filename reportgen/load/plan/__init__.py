"""The settled way to read an input, which makes checked rows of any chunk."""
