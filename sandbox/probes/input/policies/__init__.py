"""Ways to play that steer by what they see. Each file is one, found by its name."""
