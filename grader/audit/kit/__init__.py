"""Replay kits: the browser and the libraries that drew a snapshot, in one archive.

See docs/replay-kits.md. A kit is untrusted input, and nothing in it is run outside a sandbox.
"""
