"""From an image as it came to a clean, upright page."""
