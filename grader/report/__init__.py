"""Publishing what was sealed: the static site, replies, and tables. See docs/report.md.

Nothing here computes a figure or can change a verdict, so it is outside the verifier's digest.
"""
