"""What is measured. A new comparison is a row of CASES."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Tool:
    """`call` is a timed expression that sees `model`; `setup` runs before the clock starts."""

    setup: str
    call: str
    python: str | None = None  # the NAME of a --python NAME=PATH, if it needs another interpreter
    failure_words: str | None = None  # in the first line, for a tool that returns its errors


@dataclass(frozen=True)
class Case:
    ours: Tool
    peer: Tool | None = None
    from_bytes: bool = False  # whether `model` is the file's content rather than its path
    cold: bool = False  # whether the file is dropped from the page cache before each call


def report(result_format: str) -> Tool:
    return Tool(
        "from tflite_analyzer import ModelAnalyzer",
        f"ModelAnalyzer.analyze(model, {result_format!r})",
    )


LITERT_TEXT = Tool(
    "from ai_edge_litert._pywrap_analyzer_wrapper import ModelAnalyzer",
    "ModelAnalyzer(model, isinstance(model, str), False)",
    failure_words="Failed to",
)

TENSORFLOW_MLIR = Tool(
    "import tensorflow as tf",
    "tf.lite.experimental.Analyzer.analyze(model, experimental_use_mlir=True)",
    python="tensorflow",
)

WEIGHTS = Tool("from tflite_analyzer import load", "load(model).weights()")

VISUALIZE = Tool(
    "from tensorflow.lite.tools import visualize",
    "visualize.create_html(model)",
    python="tensorflow",
)

# Neither has an edit to make. Ours also verifies what it wrote.
WRITE = Case(
    Tool("from writers import with_core", "with_core(model)"),
    Tool("from writers import with_flatbuffer_utils", "with_flatbuffer_utils(model)"),
)

CASES = {
    "txt": Case(report("txt"), LITERT_TEXT),
    "txt-bytes": Case(report("txt"), LITERT_TEXT, from_bytes=True),
    "summary": Case(report("summary"), LITERT_TEXT),
    "cost": Case(Tool("from tflite_analyzer import load", "load(model).cost()")),
    "weights-read": Case(WEIGHTS, Tool("from weight_peers import read", "read(model)")),
    "weights-numpy": Case(
        WEIGHTS, Tool("from weight_peers import with_numpy", "with_numpy(model)")
    ),
    "html": Case(report("html"), VISUALIZE),
    "json": Case(report("json")),
    "listing": Case(report("listing")),
    "memory": Case(Tool("from tflite_analyzer import load", "load(model).memory()")),
    "size": Case(Tool("from tflite_analyzer import load", "load(model).size()")),
    "check": Case(Tool("from tflite_analyzer import load", "load(model).check('all')")),
    "diff": Case(Tool("from tflite_analyzer import diff", "diff(model, model)")),
    "write": WRITE,
    "mlir": Case(report("mlir"), TENSORFLOW_MLIR),
}

COLD = ("txt", "summary", "check", "mlir", "size", "html")
CASES |= {f"{name}-cold": Case(CASES[name].ours, LITERT_TEXT, cold=True) for name in COLD}
CASES["weights-cold"] = replace(CASES["weights-read"], cold=True)

# Real models, from the tests' corpus if it is there. They show the fixed cost of a call.
REAL_MODELS = ("tflm_person_detect", "mediapipe_pose_landmark_full")
REAL_CASES = ("txt", "summary", "html")

# What --headline runs on each model. Cold cases come last, since they empty the cache.
HEADLINE = {
    "smollm2": ("txt", "txt-bytes", "summary", "html", "txt-cold"),
    "deep100k": ("txt", "txt-bytes", "write", "summary"),
    "heavy": ("txt-bytes", "weights-read", "txt-cold", "weights-cold"),
    "huge": ("txt-cold",),
} | dict.fromkeys(REAL_MODELS, REAL_CASES)
