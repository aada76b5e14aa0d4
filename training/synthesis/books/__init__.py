"""Synthetic whole pages with their SegmOnto zones: books, periodicals, documents and notebooks."""
