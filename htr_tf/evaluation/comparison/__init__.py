"""Running one or more systems over a labelled set, and reporting how they differ."""
