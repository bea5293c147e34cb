"""A page's bodies over time, found by their looks and confirmed in frames."""
