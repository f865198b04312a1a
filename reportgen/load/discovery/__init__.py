"""Finding a use for the columns that no option named. Nothing here makes a build fail."""
