"""The parts of peers.py. Only `worker` needs more than the standard library."""
