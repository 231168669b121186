"""Measures of how well a tracker did."""
