"""Arrow columns of any type to labels, numbers, lists and dates."""
