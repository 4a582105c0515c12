"""Files behind a URL. Only this folder imports the libraries of the `remote` extra."""

from ..._base.errors import ModelError

try:
    import httpx2  # noqa: F401
    from huggingface_hub.constants import HF_URI_TYPE_PREFIXES  # noqa: F401  # old ones lack it
except ImportError:
    raise ModelError(
        "Reading a URL needs the extra `remote`. In the tflite-analyzer source folder, run: "
        'pip install ".[remote]"'
    ) from None
