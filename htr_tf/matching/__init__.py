"""Known text against ink: aligning, searching and dictations."""
