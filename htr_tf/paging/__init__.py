"""A file as pages, each read by itself: in this process, or under limits in one that can be ended."""
