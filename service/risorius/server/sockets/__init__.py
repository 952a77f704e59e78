"""What ASGI hides from an app: idle sockets, half-arrived messages and peers that never read."""
