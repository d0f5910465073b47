"""The `penstream` command."""
