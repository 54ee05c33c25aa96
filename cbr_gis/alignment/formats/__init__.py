"""A reader for each kind of alignment file."""
