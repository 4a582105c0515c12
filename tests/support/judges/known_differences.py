"""Where `check` and the live runtimes are known to differ in the differential test, and why."""

OTHER_PATH = "the fault is in a subgraph that one of the test's two inputs does not reach"
TOO_FEW_SCALES = "there are too few scales for the data, and the kernel reads past them unnoticed"
UNREAD_SHAPE = "its shape operand has no data, and Micro's RESHAPE never reads that operand"

# Unchanged models that run although we give an error. They are not mutated.
BLOCKED_SOURCES = {
    "litert": {},
    "micro": {
        "control/branches_of_two_shapes": OTHER_PATH,
        "corpus/made_while_nested_if": OTHER_PATH,
        "layers/unidirectional_sequence_lstm_int8": "the kernel reads the INT8 weights as floats",
    },
}

VARIABLE_TYPE = "we do not follow a variable's type from where it is set to where it is read"
LATER_OP = "XNNPACK fails as a whole, and we blame a later op that the change makes misfit"
UNPACKED_SHAPE = "we miss a changed shape on the way from a sparse constant to its layer"
MISREAD_BOUNDS = "the kernel reads its bounds past their end, or as another type"

# Mutants that the runtime refuses, and we pass or blame on another op, by target and seed.
MISSES = {
    ("litert", 7): {
        "layers/detection_uint8#1": "the kernel refuses the boxes that it computes from the data",
    },
    ("micro", 7): {"movement/strided_slice_0_int8#1": MISREAD_BOUNDS},
    ("litert", 1000): {
        "corpus/made_variables_call_once_signatures#3": VARIABLE_TYPE,
        "corpus/made_variables_call_once_signatures#19": VARIABLE_TYPE,
        "corpus/litert_odml_sdpa_composite_gqa#6": "XNNPACK's attention refuses the batch",
        "corpus/mediapipe_face_detection_full_range_sparse#7": UNPACKED_SHAPE,
        "corpus/mediapipe_face_detection_full_range_sparse#24": UNPACKED_SHAPE,
        "corpus/made_lstm_while#9": "half of its INT64 index is unwritten, and fails by chance",
        "corpus/made_qat_4bit#11": LATER_OP,
        "corpus/made_transformer_float#23": LATER_OP,
        "control/flatten#0": "we give no shape to a slice with more new axes than bounds",
        "math/stablehlo_gather#0": "the kernel refuses its output's stored rank",
        "movement/transpose_0_int32#1": "the kernel reads a BOOL permutation as INT32",
    },
    ("micro", 1000): {
        "corpus/wakeword_okay_nabu#1": MISREAD_BOUNDS,
        "corpus/wakeword_okay_nabu#20": MISREAD_BOUNDS,
        **{
            f"movement/strided_slice_{name}": MISREAD_BOUNDS
            for name in [
                "0_int32#0",
                "1_float32#0",
                "0_float32#2",
                "0_int8#2",
                "0_int8#3",
                "1_int8#4",
                "1_float32#4",
            ]
        },
        "movement/split_0_float32#2": "the kernel reads a FLOAT16 axis as INT32",
    },
}

# Mutants that run although we give an error, by target and seed.
FALSE_ERRORS = {
    ("litert", 7): {"layers/embedding_lookup_blockwise#1": TOO_FEW_SCALES},
    ("micro", 7): {},
    ("litert", 1000): {
        "corpus/wakeword_okay_nabu#7": "XNNPACK takes a slice's end of 0 for the axis's end",
        "corpus/litert_odml_sdpa_composite_gqa#14": "XNNPACK needs no decomposition",
        "corpus/made_dilate#27": "a last dilation of 0 crashes the kernel only now and then",
    },
    ("micro", 1000): {
        **{f"corpus/made_if_cond#{number}": OTHER_PATH for number in (2, 12, 13, 23, 25, 26, 46)},
        "control/branch#0": OTHER_PATH,
        "control/branch#1": OTHER_PATH,
        "corpus/litert_zero_size_constant#11": UNREAD_SHAPE,
        "corpus/litert_zero_size_constant#30": UNREAD_SHAPE,
        "corpus/tflm_person_detect#49": "the kernel reads past a halved bias unnoticed",
    },
}
