"""A recording boiled down: its trace, and the summary and event rows of any stretch of it."""
