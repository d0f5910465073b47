"""A loopback web server that brings handwriting to a page. See docs/kiosk.md."""
