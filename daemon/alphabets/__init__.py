"""Alphabets that users teach from a few examples. See docs/alphabets.md."""
