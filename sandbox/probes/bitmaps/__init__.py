"""What each canvas of the scene holds, before CSS and layout act on it."""
