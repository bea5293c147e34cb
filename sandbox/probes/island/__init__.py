"""The survey of an island: its layers, its legend, its biome map and what moves over it."""
