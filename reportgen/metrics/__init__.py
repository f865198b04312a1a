"""Tallies to numbers: metrics, intervals, thresholds and comparisons."""
