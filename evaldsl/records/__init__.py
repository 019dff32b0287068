"""The approval record: what was judged, how, and whether that is still true."""
