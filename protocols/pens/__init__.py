"""The wire protocols of pens: one codec each, and the table of devices."""
