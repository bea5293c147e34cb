"""Plays a page with a keyboard and a mouse. See docs/input.md."""
