"""One-screen reports, formatted from the data that `--json` prints."""
