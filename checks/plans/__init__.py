"""Scene plans: their formats, the compatible score, and acceptance by outcome."""
