"""Repairs a model, proves the result in LiteRT, and saves it."""
