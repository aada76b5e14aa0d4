"""Scripts that prepare the data of shipped models."""
