"""The generators of the pack `scenes`, one module for each task."""
