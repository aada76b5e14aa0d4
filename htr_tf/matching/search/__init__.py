"""Finds a word in pages that were read, even where it was misread. The app and `htr-tf search` share it."""

from htr_tf.matching.search.hits import Hit
from htr_tf.matching.search.index import Index

__all__ = ["Hit", "Index"]
