"""The public surface, which is promised. To change it, change these tables and the references."""

import enum
import inspect
import re

import pytest

import tflite_analyzer as tfa
from support.corpus import EXAMPLE, ROOT

_FORMATTER = "get_output_string(subgraphs, delegate, names); "
_FORMATTER += "get_short_summary(subgraphs, delegate, names)"

# For a function its parameters, and for a class its members. `new` is a promised constructor.
NAMES = {
    "load": "(source, member=None)",
    "load_bundle": "(source)",
    "Bundle": """members; main; summary(); size(); metadata();
        check(targets=(), *, strict=False, arena=None, max_size=None, max_macs=None,
        quantization=None, signature=None, min_delegated=None)""",
    "BundleMember": "name; kind; role; nbytes; load(); read()",
    "diff": "(old, new, *, weights=False, max_growth=None)",
    "create_html": "(tflite_input, input_is_filepath=True)",
    "ModelAnalyzer": "analyze(tflite_model, result_format='txt', *, host='localhost', port=8080)",
    "Analyzer": """analyze(model_path=None, model_content=None, gpu_compatibility=False,
        experimental_use_mlir=False)""",
    "Model": """version; description; subgraphs; signatures; verify(); summary(); size();
        cost(*, signature=None);
        memory(target='micro', *, signature=None);
        metadata(); micro_resolver(); with_input_shapes(shapes);
        op_table();
        fix(output, targets, *, inexact=False, inputs=None, timeout=600);
        edit(output, *, input_shapes=None, input_type=None, output_type=None, channels_last=False,
        cut_from=(), cut_to=(), signature=None, labels=None, mean=None, std=None, shrink=False,
        float16=False);
        activations(against=None, *, signature=None, xnnpack=True, seed=0, inputs=None,
        timeout=600, progress=None, scores=(), min_snr=None, min_agreement=None, on=None);
        weights(*, progress=None);
        check(targets=(), *, strict=False, arena=None, max_size=None, max_macs=None,
        quantization=None, signature=None, min_delegated=None);
        profile(file=None, *, runtime_info=None, runs=20, warmup=3, threads=1, signature=None,
        xnnpack=True, seed=0, inputs=None, timeout=600, progress=None)""",
    "Subgraph": "index; name; operators; tensors; inputs; outputs",
    "Operator": "index; name; version; is_custom; inputs; outputs; options; location; scope",
    "Tensor": """index; name; dtype; shape; shape_signature; has_rank; is_constant; is_variable;
        is_sparse; is_compressed; quantization; producer; consumers; numpy(dequantize=False);
        nbytes""",
    "Quantization": """kind; scale; zero_point; quantized_dimension; min; max; block_size;
        block_shape; quantized_dimensions; scale_tensor; zero_point_tensor""",
    "Signature": "key; subgraph; inputs; outputs",
    "Location": "names; frames",
    "Finding": "code; severity; subgraph; op; tensor; place; message; remedy",
    "TensorType": """FLOAT32; FLOAT16; INT32; UINT8; INT64; STRING; BOOL; INT16; COMPLEX64; INT8;
        FLOAT64; COMPLEX128; UINT64; RESOURCE; VARIANT; UINT32; UINT16; INT4; BFLOAT16; INT2;
        UINT4; FLOAT8_E4M3FN; FLOAT8_E5M2""",
    "ModelInfo": """new(source, member=None); get_input_tensor_count(); get_input_tensor(index);
        get_input_tensor_shape(index); get_input_tensor_type(index); get_output_tensor_count();
        get_output_tensor(index); get_output_tensor_shape(index); get_output_tensor_type(index);
        get_quantization_params(tensor); get_metadata_buffer(); get_metadata_json();
        get_packed_associated_file_list();
        get_associated_file_buffer(name=None, *, filename=None)""",
    "ProfileSummarizer": """new(formatter=None); process_profiles(events, model); has_profiles();
        get_output_string(); get_short_summary(); get_stats_calculator(subgraph_index)""",
    "ProfileEvent": """tag; begin_timestamp_us; elapsed_time; begin_mem_usage; end_mem_usage;
        event_type; event_metadata; extra_event_metadata""",
    "MemoryUsage": "mem_footprint_kb",
    "EventType": """DEFAULT; OPERATOR_INVOKE_EVENT; DELEGATE_OPERATOR_INVOKE_EVENT;
        DELEGATE_PROFILED_OPERATOR_INVOKE_EVENT; GENERAL_RUNTIME_INSTRUMENTATION_EVENT;
        TELEMETRY_EVENT; TELEMETRY_REPORT_SETTINGS; TELEMETRY_DELEGATE_EVENT;
        TELEMETRY_DELEGATE_REPORT_SETTINGS""",
    "StatsCalculator": "num_runs(); run_total_us(); get_details()",
    "ProfileSummaryFormatter": _FORMATTER,
    "ProfileSummaryDefaultFormatter": _FORMATTER,
    "ProfileSummaryCSVFormatter": _FORMATTER,
    "ModelError": "",
    "ProfileError": "",
}

FLAGS = {
    "summary": "--member --json --input-shape",
    "cost": "--member --json --input-shape --signature",
    "size": "--member --json",
    "memory": "--member --json --target --signature --input-shape",
    "metadata": "--member --json",
    "fix": "--member --json --input-shape --target --inexact --inputs --timeout",
    "edit": """--member --json --input-shape --input-type --output-type --channels-last --cut-from
        --cut-to --signature --labels --mean --std --shrink --float16""",
    "weights": "--member --json --all",
    "check": """--member --json --input-shape --target --strict --arena --resolver --max-size
        --max-macs --quantization --signature --min-delegated""",
    "activations": """--member --json --against --against-member --inputs --signature --seed
        --no-xnnpack --timeout --all --save --on --scores --min-snr --min-agreement""",
    "diff": "--member --json --weights --max-growth --format",
    "profile": """--member --json --from --runtime-info --runs --warmup --threads --signature
        --no-xnnpack --seed --inputs --timeout --save""",
    "dump": "--member --format --full-constants --target -o --output",
    "html": "--member --activations --profile --runtime-info --input-shape",
    "serve": "--member --activations --profile --runtime-info --input-shape --host --port",
    "extract": "--member --dequantize",
}


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def promised(name):
    return {" ".join(member.split()) for member in NAMES[name].split(";") if member}


def parameters(function):
    given = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in given if p.name != "self"]
    return str(inspect.Signature(bare))


def members(kind):
    if issubclass(kind, enum.Enum):
        return set(kind.__members__)
    graph = tfa.load(EXAMPLE).subgraphs[0]
    samples = {type(part): part for part in (graph, graph.operators[0], graph.tensors[0])}
    names = {*dir(samples.get(kind, kind)), *getattr(kind, "__dataclass_fields__", ())}
    inherited = {
        name for base in (tuple, Exception) if issubclass(kind, base) for name in dir(base)
    }
    found = {
        name + (parameters(member) if inspect.isfunction(member := getattr(kind, name, 0)) else "")
        for name in sorted(names - inherited)
        if not name.startswith("_")
    }
    if NAMES[kind.__name__].startswith("new("):
        found.add("new" + parameters(kind))
    return found


def test_names():
    assert set(tfa.__all__) == set(NAMES)
    assert {name for name in vars(tfa) if not name.startswith("_")} <= set(NAMES)
    assert issubclass(tfa.ModelError, ValueError)
    assert issubclass(tfa.ProfileError, ValueError)


@pytest.mark.parametrize("name", NAMES)
def test_signatures(name):
    value = getattr(tfa, name)
    assert (members(value) if inspect.isclass(value) else {parameters(value)}) == promised(name)


@pytest.mark.parametrize("name", NAMES)
def test_the_python_reference_has_every_name(name):
    rows = [row for row in page("python.md").splitlines() if re.search(rf"`{name}\b", row)]
    assert rows
    if not inspect.isclass(value := getattr(tfa, name)):
        assert f"`{name}{NAMES[name]}`" in "".join(rows)
    elif not issubclass(value, enum.Enum):
        text = page("python.md") if name == "Model" else "".join(rows)
        wanted = {member.partition("(")[0] for member in promised(name)} - {"new"}
        assert {each for each in wanted if not re.search(rf"[`.]{each}[`(]", text)} == set()


def test_commands(cli):
    assert set(re.findall(r"^    (\w+)", cli("--help").stdout, re.M)) == set(FLAGS)


@pytest.mark.parametrize("command", FLAGS)
def test_flags_and_their_reference(cli, command):
    lines = re.findall(r"^  (-.*?)(?:  |$)", cli(command, "--help").stdout, re.M)
    flags = set(re.findall(r"(?<!\w)-[-a-z0-9]+", " ".join(lines))) - {"-h", "--help"}
    assert flags == set(FLAGS[command].split())
    common, *sections = re.split(r"^## ", page("cli.md"), flags=re.M)
    (section,) = (each for each in sections if each.startswith(f"{command}\n"))
    assert "--member" in common
    assert flags - {"--member"} <= set(re.findall(r"(?<!\w)-[-a-z0-9]+", section))
