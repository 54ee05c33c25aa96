"""The distribution of CBR along a route, and its low stretches."""
