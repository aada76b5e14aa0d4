"""Synthetic Kannada and Tamil writing, composed from real letters and from fonts."""
