"""From word boxes to lines and regions in reading order."""

SEGMENTERS = ("trained", "basic")
DEFAULT_SEGMENTER = "trained"
