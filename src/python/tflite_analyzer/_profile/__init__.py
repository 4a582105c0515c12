"""Op timings: taking them, reading them, and joining them to the model."""
