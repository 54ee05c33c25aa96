"""Distributions and their calibration, shared by the soil and corridor models."""
