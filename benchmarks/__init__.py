"""Accuracy, speed and memory, measured side by side with a scripted peer."""
