"""An IBus input method that types what the daemon reads. See docs/input-method.md."""
