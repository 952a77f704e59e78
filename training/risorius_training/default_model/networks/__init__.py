"""The networks of the default encoder, and of its teachers. Only this package needs PyTorch."""
