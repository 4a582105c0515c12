"""Times commands on a model behind a simulated link, against downloading the model.

The model is on a stand-in for a hub, on loopback, which redirects to its storage. All connections
share 100 Mbit/s, and each request and each new connection waits for a round trip of 50 ms. Our time
is that of the whole process. The exit status is 1 if an answer differs from the local one.
"""

import argparse
import http.client
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from run import print_row

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.file_server import FileServer, Link

COMMANDS = ["summary", "check", "cost", "memory", "metadata", "dump", "html"]
LINK = Link(bits_per_second=100e6, round_trip=0.05)
DOWNLOADED_BYTES = 100_000_000


def time_download(model: Path, most: int) -> float:
    """In one request. The time of a part is scaled to the whole."""
    size = model.stat().st_size
    with FileServer({"/model": model}, LINK) as server:
        connection = http.client.HTTPConnection(*server.server_address)
        start = time.perf_counter()
        connection.request("GET", "/model", headers={"Range": f"bytes=0-{most - 1}"})
        response = connection.getresponse()
        began = time.perf_counter()
        while response.read(1 << 20):
            pass
        return began - start + (time.perf_counter() - began) * size / min(size, most)


def answer(command: str, source: str, environment: dict[str, str]) -> tuple[float, tuple]:
    """The time, and what came out, with the folder left out of the source's name."""
    output = ["-"] if command == "html" else []
    line = [sys.executable, "-m", "tflite_analyzer", command, source, *output]
    start = time.perf_counter()
    done = subprocess.run(line, stdout=subprocess.PIPE, env=os.environ | environment, check=False)
    seconds = time.perf_counter() - start
    folder = source.removesuffix(os.path.basename(source)).encode()
    return seconds, (done.returncode, done.stdout.replace(folder, b""))


def measure(model: Path, commands: list[str], most: int) -> bool:
    download = time_download(model, most)
    size = model.stat().st_size
    scaled = f", scaled from its first {most / 1e6:,.0f} MB" if most < size else ""
    print(f"\n{model.name}, {size / 1e6:,.0f} MB: the download takes {download:,.1f} s{scaled}\n")
    print_row(["Command", "Time", "Fetched", "Requests", "Sooner than the download", "Answer"])
    print_row(["---", *["---:"] * 4, "---"])
    all_same = True
    for command in commands:
        with (
            FileServer({f"/{model.name}": model}, LINK) as storage,
            FileServer(link=LINK) as hub,
            tempfile.TemporaryDirectory() as home,
        ):
            hub.play_hub(storage)
            environment = {"HF_ENDPOINT": hub.url, "HF_HOME": home, "no_proxy": "*"}
            environment["HF_HUB_DISABLE_IMPLICIT_TOKEN"] = "1"
            seconds, remote = answer(command, f"hf://owner/repo/{model.name}", environment)
        is_same = remote == answer(command, str(model.absolute()), {})[1] and remote[0] < 2
        all_same &= is_same
        fetched = [f"{storage.sent / 1e6:,.1f} MB", f"{len(hub.seen) + len(storage.seen):,}"]
        verdict = "as local" if is_same else "DIFFERS"
        print_row([command, f"{seconds:,.2f} s", *fetched, f"{download / seconds:,.1f}", verdict])
    return all_same


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--command", action="append", help=f"instead of {', '.join(COMMANDS)}")
    parser.add_argument("--download", type=int, default=DOWNLOADED_BYTES, metavar="BYTES")
    args = parser.parse_args()
    results = [measure(model, args.command or COMMANDS, args.download) for model in args.models]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
