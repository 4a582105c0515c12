"""`activations --on`: holds a backend of this machine against LiteRT's built-in kernels."""
