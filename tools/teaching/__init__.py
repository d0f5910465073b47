"""Where the examples of a taught alphabet come from: files, or a live pen."""
