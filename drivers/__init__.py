"""Moving bytes between pens and their codecs."""
