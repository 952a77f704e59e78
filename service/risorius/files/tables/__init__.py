"""Results as tables: their columns, and a writer for each format."""
