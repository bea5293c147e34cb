"""The light, the season on screen and what moves, twice a second."""
