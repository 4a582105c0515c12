import argparse
import json
from contextlib import nullcontext

from .._activations.answer import activations
from .._activations.gates import Gates
from .._activations.saved import write_saved
from .._base.data import for_json
from .._base.streams import typed_name
from .._runtime.defaults import SEED, TIMEOUT
from .._screens.activations import format_activations
from .answer import add_arguments as add_answer_arguments
from .common import UsageError, input_file, open_model, open_output, print_answer
from .progress import count_progress
from .quantities import decibels, percentage


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_answer_arguments(parser)
    add = parser.add_argument
    add("--against", metavar="REFERENCE", help="the model to compare with, such as the float one")
    add(
        "--on",
        metavar="TARGET",
        help="compare a backend of this machine with the CPU: gpu:mldrift, xnnpack or micro",
    )
    add(
        "--against-member",
        metavar="NAME",
        type=typed_name,
        help="which model, if REFERENCE is a container",
    )
    add(
        "--inputs",
        metavar="FILE",
        type=input_file,
        help="a .npz of inputs by name, or a .npy for the only one; the first axis, or an extra "
        "one, holds many samples",
    )
    add("--min-snr", metavar="DB", type=decibels, help="fail if an output's SNR is lower, as in 20")
    add(
        "--min-agreement",
        metavar="SHARE",
        type=percentage,
        help="fail if the top class or token is the same less often, as in 95%%",
    )
    add(
        "--scores",
        metavar="OUTPUT",
        type=typed_name,
        action="append",
        default=[],
        help="an output that holds scores over classes or tokens, if that is unknown; repeatable",
    )
    add("--signature", metavar="KEY", type=typed_name, help="what to run (default: the first)")
    add("--seed", type=int, default=SEED, metavar="N", help=f"for random inputs (default: {SEED})")
    add("--no-xnnpack", dest="xnnpack", action="store_false", help="use the built-in kernels")
    add(
        "--timeout",
        type=float,
        default=TIMEOUT,
        metavar="SECONDS",
        help=f"the longest that one sample may take (default: {TIMEOUT})",
    )
    add("--all", action="store_true", help="list every op in running order, and every rule")
    add("--save", metavar="FILE", help="keep the result, for html and serve --activations")


def run(args: argparse.Namespace) -> int:
    if args.save == "-":
        raise UsageError("--save needs a file, since the report goes to standard output.")
    if args.model == args.against == "-":
        raise UsageError("Only one of MODEL and REFERENCE can come from standard input.")
    if args.against_member is not None and args.against is None:
        raise UsageError("--against-member goes with --against.")
    has_gate = args.min_snr is not None or args.min_agreement is not None
    if (has_gate or args.scores) and args.against is None and args.on is None:
        raise UsageError("--min-snr, --min-agreement and --scores go with --against or --on.")
    if (args.min_agreement or 0) > 1:
        raise UsageError("--min-agreement can be at most 100%.")
    model = open_model(args.model, args.member)
    reference = None if args.against is None else open_model(args.against, args.against_member)
    with open_output(args.save) if args.save else nullcontext() as saved:
        with count_progress(
            "Reading tensors" if args.on is None else "Running the model"
        ) as update:
            answer = activations(
                model,
                reference,
                on=args.on,
                signature=args.signature,
                xnnpack=args.xnnpack,
                seed=args.seed,
                inputs=args.inputs,
                scores=args.scores,
                gates=Gates(args.min_snr, args.min_agreement),
                timeout=args.timeout,
                progress=update,
            )
        if saved:
            saved.write(write_saved(model, answer).encode())
    if args.json:
        print_answer(json.dumps(for_json(answer), indent=2))
    else:
        print_answer(format_activations(answer, args.all), end="")
    return 0 if all(each["passes"] for each in answer.get("budgets", [])) else 1
