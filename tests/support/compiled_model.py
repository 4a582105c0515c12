"""LiteRT's CompiledModel on a software Vulkan driver, in child processes. To install the driver:

    micromamba create -p build/vulkan -c conda-forge mesa-lavapipe libvulkan-loader

TFLITE_ANALYZER_VULKAN names another folder for it, and makes its absence a failure.
"""

import ctypes
import os
import re
from pathlib import Path
from typing import NamedTuple

from support.isolated import call_each

REQUIRED_DRIVER = os.environ.get("TFLITE_ANALYZER_VULKAN")
DRIVER = Path(REQUIRED_DRIVER or Path(__file__).resolve().parents[2] / "build" / "vulkan")
MANIFESTS = sorted(DRIVER.glob("share/vulkan/icd.d/lvp_icd.*.json"))
ABSENT = (
    f"no software Vulkan driver in {DRIVER}; tests/support/compiled_model.py says how to install it"
)
LEFT_ON_CPU = re.compile(r"(\d+) operations will run on the CPU")
STARTED = "# of threads to compile kernels"
COMPILED = "It compiled."


class Outcome(NamedTuple):
    compiles: bool
    on_cpu: int | None  # ops of all subgraphs; None unless it compiles


def _load_driver():
    os.environ["VK_ICD_FILENAMES"] = str(MANIFESTS[0])
    os.environ["MESA_SHADER_CACHE_DISABLE"] = "true"
    # Loaded by path, so that the folder's other libraries do not replace the system's.
    ctypes.CDLL(str(DRIVER / "lib" / "libvulkan.so.1"))


def _compile(data):
    from ai_edge_litert.compiled_model import CompiledModel
    from ai_edge_litert.hardware_accelerator import HardwareAccelerator as On

    _load_driver()
    model = CompiledModel.from_buffer(data, hardware_accel=On.GPU | On.CPU)  # noqa: F841
    return Path("/proc/self/fd/2").read_text(errors="replace") + COMPILED


def live_logs(models):
    """What CompiledModel prints for each of these files' bytes."""
    results = call_each(_compile, [(data,) for data in models], ["ai_edge_litert.compiled_model"])
    return [error or log for error, log in results]


def ops_left(log):
    """The delegate prints a count for each subgraph that it does not take whole. It may repeat
    some once XNNPACK has been applied."""
    return sum(map(int, LEFT_ON_CPU.findall(log.partition("XNNPACK delegate for CPU")[0])))


def outcome_of(log):
    return Outcome(True, ops_left(log)) if log.endswith(COMPILED) else Outcome(False, None)
