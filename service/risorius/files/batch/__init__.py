"""Many inputs in one run: its jobs, what is finished, and where the rest is run."""
