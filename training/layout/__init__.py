"""Training the segmenter of zones."""
