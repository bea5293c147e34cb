"""Chromium and the client that drives it: one tab, its requests and its limits."""
