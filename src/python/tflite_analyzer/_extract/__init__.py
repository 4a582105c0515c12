"""Writes what a model or a container holds into a folder."""
