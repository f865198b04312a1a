"""Files and frames to checked batches of rows."""
