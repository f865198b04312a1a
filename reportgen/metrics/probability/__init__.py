"""Measures of scores taken as probabilities."""
