"""Measures of how scores order the rows, from score tables."""
