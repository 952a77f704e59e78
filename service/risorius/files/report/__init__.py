"""Results to look at: a page for each recording, and annotated pictures and videos."""
