"""CSV and workbooks: cells as people save them, under a header that has to be found."""
