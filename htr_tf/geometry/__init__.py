"""Boxes, strips and pixels. No networks."""
