"""The opened model and its parts, for the layers above to use."""
