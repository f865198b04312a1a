"""One question each, answered from counts and measures."""
