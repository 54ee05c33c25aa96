"""What lies at formation, where it changes, and what is dug out. It is read from the logs, with no statistics."""
