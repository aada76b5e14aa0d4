"""Teaches a model a folder's hand, in a process of its own, and judges whether to offer the result."""
