"""Frames of a world's days, nights and seasons, from one fixed camera."""
