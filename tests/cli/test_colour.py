import os
import subprocess
import sys

import pytest

from support.corpus import EXAMPLE

pty = pytest.importorskip("pty")
FAILING = ["check", EXAMPLE, "--input-shape", "1,32,32,4"]


def on_a_terminal(**settings):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **settings}
    command = [sys.executable, "-m", "tflite_analyzer", *FAILING]
    subprocess.run(command, stdout=theirs, env=environment, timeout=60)
    shown = os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)
    return shown


def test_severities_are_in_colour_on_a_terminal_alone(run_cli):
    assert "\x1b[31merror[op-shape]\x1b[0m Op#0" in on_a_terminal()
    piped = run_cli(*FAILING).stdout
    assert "\x1b" not in piped
    assert on_a_terminal(NO_COLOR="1").replace("\r\n", "\n") == piped
