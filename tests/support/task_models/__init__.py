"""Sound models for MediaPipe's tasks (`bases`), and single changes to them (`changes`)."""
