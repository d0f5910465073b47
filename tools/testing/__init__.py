"""Testing with pens in the loop: the pytest plugin, and the check of a folder. See docs/testing.md."""
