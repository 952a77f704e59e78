"""The worker processes: what they are asked, and how they are kept alive."""
