"""The service: one process for the network, and a worker process per core for the analysis."""
