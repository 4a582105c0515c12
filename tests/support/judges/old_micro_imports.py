"""For a child process: stands in for what old builds of tflite_micro import, and run without."""

import sys
from unittest import mock

for name in (
    "tensorflow",
    "tensorflow.python.platform",
    "tensorflow.python.util",
    "tflite_micro.tensorflow.lite.micro.compression",
):
    sys.modules[name] = mock.MagicMock()
