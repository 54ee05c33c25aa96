"""The join of samples to the road, and what else lies along it."""
