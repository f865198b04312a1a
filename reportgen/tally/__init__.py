"""Batches of rows to counts that add up, on one machine or on Spark."""
