"""Who is writing: from ink, from scans and live. See docs/writers.md."""
