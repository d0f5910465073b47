"""Units and udev rules, installed as package data."""
