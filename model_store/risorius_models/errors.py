class ModelError(Exception):
    """A bundle or a network cannot be used; the message says why and what to do."""
