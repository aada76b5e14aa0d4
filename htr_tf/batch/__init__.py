"""Reading many files: planning, a cluster, and an output folder that can be resumed."""
