"""Running a function over every chunk and adding what it gives, on one machine or on Spark."""
