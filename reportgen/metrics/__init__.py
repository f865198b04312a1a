"""The catalogue, and each metric as a pure function of counts. Start at measurement.py."""
