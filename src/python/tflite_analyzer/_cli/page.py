"""What `html` and `serve` share."""

import argparse

from .._model import load_window
from .._page.payload import page_of, render_page
from .._sources.flatc_json import compiled
from .._sources.window import Window
from .common import UsageError, add_model_argument, input_file
from .input_shape import add_input_shape_argument, resized


def add_page_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    add_input_shape_argument(parser)
    parser.add_argument(
        "--profile",
        metavar="FILE",
        type=input_file,
        help="show each op's time, from what `profile --from` reads",
    )
    parser.add_argument(
        "--runtime-info",
        metavar="FILE",
        type=input_file,
        help="benchmark_model's list of each delegate's ops",
    )
    parser.add_argument(
        "--activations",
        metavar="FILE",
        type=input_file,
        help="show what `activations --save` measured at each op",
    )


def make_page(source: Window, args: argparse.Namespace) -> str:
    if args.runtime_info and args.profile is None:
        raise UsageError("--runtime-info goes with a profile. Name that with --profile.")
    if args.profile is None and args.activations is None and not args.input_shape:
        return render_page(source, args.member)
    model = load_window(compiled(source), args.member)
    model = resized(model, args.input_shape)
    overlays, run = [], None
    if args.profile is not None:
        from .._profile.join import overlay
        from .._profile.take import from_file

        overlays.append(overlay(model, from_file(model, args.profile, args.runtime_info)))
    if args.activations is not None:
        from .._activations.overlays import activation_overlays
        from .._activations.saved import read_saved

        run = read_saved(model, args.activations)
        overlays += activation_overlays(model, run)
    return page_of(model, overlays, run, _choices(args))


def _choices(args: argparse.Namespace) -> list[str]:
    """The options with which another command gets the same model."""
    options = [] if args.member is None else [f"--member={args.member}"]
    for name, sizes in args.input_shape:
        options.append(f"--input-shape={'0' if name is None else name}={','.join(map(str, sizes))}")
    return options
