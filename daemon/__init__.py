"""Recognition, and the service around it."""
