import subprocess
import sys

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from support.corpus import EXAMPLE


def test_the_script_reproduces_the_examples(tmp_path):
    subprocess.run([sys.executable, EXAMPLE.with_name("make_example.py"), tmp_path], check=True)

    made, kept = (
        {path.name: path.read_bytes() for path in folder.glob("*.tflite")}
        for folder in (tmp_path, EXAMPLE.parent)
    )
    assert made == kept


@pytest.mark.parametrize("kernels", [OpResolverType.AUTO, OpResolverType.BUILTIN_REF])
def test_litert_turns_images_into_probabilities(kernels):
    interpreter = Interpreter(str(EXAMPLE), experimental_op_resolver_type=kernels)
    classify = interpreter.get_signature_runner("serving_default")

    dark, light = (
        (classify(image=np.full((1, 32, 32, 3), level, np.int8))["scores"] + 128.0) / 256
        for level in (-120, 120)
    )

    assert [dark.sum(), light.sum()] == pytest.approx([1, 1], abs=0.03)
    assert np.abs(dark - light).max() > 0.05
