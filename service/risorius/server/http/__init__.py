"""Single requests: their bodies and their description."""
