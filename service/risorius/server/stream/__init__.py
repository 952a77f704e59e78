"""One WebSocket, from its messages to their answers."""
