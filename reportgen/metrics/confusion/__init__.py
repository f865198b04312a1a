"""Measures of decisions, from a confusion matrix."""
