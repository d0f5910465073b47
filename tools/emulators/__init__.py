"""Pens made of software. An emulator speaks a protocol; a player connects it to a host."""
