"""From a path, a URL, a buffer or a container to the bytes of a model."""

MODEL_SUFFIXES = (".tflite", ".lite", ".tfl", ".task", ".litertlm")
