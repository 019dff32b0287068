"""Files and tables as sources of columns."""
