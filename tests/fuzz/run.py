"""Seeds the fuzzers of a build folder and runs them side by side. See docs/hardening.md."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from seeds import seeds

FUZZERS = ("model", "meaning", "metadata", "options", "litertlm")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--only", nargs="+", choices=FUZZERS, default=FUZZERS)
    parser.add_argument("--seconds", type=int, help="run this long, and keep what is learnt")
    parser.add_argument("--runs", type=int, default=600, help="else this many seeded inputs each")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as temporary:
        work = args.build / "fuzzing" if args.seconds else Path(temporary)
        length = (
            [f"-max_total_time={args.seconds}"]
            if args.seconds
            else [f"-runs={args.runs}", "-seed=1"]
        )
        running = {}
        for name in args.only:
            folder = work / name
            folder.mkdir(parents=True, exist_ok=True)
            for i, seed in enumerate(seeds(name)):
                (folder / f"seed-{i}").write_bytes(seed)
            limits = ["-timeout=25", "-malloc_limit_mb=1024", "-print_final_stats=1"]
            command = [args.build / "tests/fuzz" / f"fuzz_{name}", folder, *length, *limits]
            with open(work / f"{name}.log", "w") as log:
                prefix = f"-artifact_prefix={args.build}/{name}-"
                running[name] = subprocess.Popen([*command, prefix], stderr=log)
        for name, process in running.items():
            process.wait()
            log = (work / f"{name}.log").read_text(errors="replace")
            print(f"{name}:", log[-6000:] if process.returncode else re.findall("Done .*", log)[-1])
    return any(process.returncode for process in running.values())


if __name__ == "__main__":
    sys.exit(main())
