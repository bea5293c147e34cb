"""Pairs of frames, less than a second apart, in which motion can show."""
