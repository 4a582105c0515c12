"""The forms in which a float model is shipped, made by ai-edge-quantizer. For `call_each`."""

from ai_edge_litert import schema_py_generated as fb

from support.judges.backends import ports

_FLOAT16 = {
    "regex": ".*",
    "operation": "*",
    "algorithm_key": "float_casting",
    "op_config": {
        "weight_tensor_config": {"num_bits": 16, "dtype": "FLOAT"},
        "compute_precision": "FLOAT",
        "explicit_dequantize": True,
    },
}
# A recipe, or the name of one of the quantizer's.
RECIPES = {
    "float16": [_FLOAT16],
    "dynamic int8": "dynamic_wi8_afp32",
    "dynamic int4": "dynamic_wi4_afp32",
    "full int8": "static_wi8_ai8",
}


def in_form(form, data, feed):
    """The model needs a signature. Calibration sees the one feed, so that nothing saturates."""
    from ai_edge_quantizer import quantizer, recipe

    rules = RECIPES[form]
    rules = getattr(recipe, rules)() if isinstance(rules, str) else rules
    tool = quantizer.Quantizer(bytearray(data), rules)
    model = fb.Model.GetRootAs(data)
    graph, signature = model.Subgraphs(0), model.SignatureDefs(0)
    fed = {
        graph.Inputs(position): port.stored(feed[position])
        for position, port in enumerate(ports(data)[0])
    }
    named = map(signature.Inputs, range(signature.InputsLength()))
    sample = {entry.Name().decode(): fed[entry.TensorIndex()] for entry in named}
    ranges = tool.calibrate({signature.SignatureKey().decode(): [sample]}, num_threads=1)
    return bytes(tool.quantize(ranges or None, enable_progress_report=False).quantized_model)
