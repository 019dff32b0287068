"""What `show` prints: values, tables, curves and listings."""
