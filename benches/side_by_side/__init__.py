"""The parts of peers.py. Only `libraries` and `worker` need more than the standard library."""
