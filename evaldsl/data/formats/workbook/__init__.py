"""Excel and OpenDocument workbooks: a reader for each format gives grids, which become tables."""
