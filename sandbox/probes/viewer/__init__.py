"""How the view answers the gestures that orbit, zoom and pan. The policy `viewer` makes them."""
