"""A probe for the tests: what one click does to a page, against a run without it."""
