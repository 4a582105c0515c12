"""The server, on loopback ports that these tests open."""

import http.client
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from support.builder import GraphBuilder
from support.corpus import EXAMPLE
from support.serving import serving


def model(name):
    g = GraphBuilder()
    g.output(g.op("RELU", [g.input(name, [1, 4])]))
    return g.build()


def get(url, path="/", **headers):
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


@pytest.fixture(scope="module")
def url():
    with serving(EXAMPLE) as address:
        yield address


@pytest.mark.parametrize("path", ["/tiny_cnn.tflite", "/../README.md", "/viewer.js"])
def test_only_the_page_is_served(url, path):
    assert get(url, path)[0] == 404


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *[(host, 200) for host in ["localhost:9", "LOCALHOST", "127.0.0.1:80", "[::1]:8080"]],
        *[(host, 403) for host in ["other.invalid", "localhost.invalid:8080", "[", ""]],
    ],
)
def test_host_header(url, host, status):
    assert get(url, Host=host)[0] == status


@pytest.mark.no_sanitizer
def test_activations_are_served_until_the_model_is_another(cli, save):
    path, saved = save(model("x")), save(b"", "saved.json")
    cli("activations", path, "--save", saved)
    with serving(path, "--activations", saved) as address:
        assert "Largest value along the graph" in get(address)[1]
        path.write_bytes(model("y"))
        status, text = get(address)
    assert status == 503
    assert "is of another model" in text


def test_an_idle_connection_holds_up_nobody(url):
    with socket.create_connection(("localhost", urlsplit(url).port)), ThreadPoolExecutor(8) as pool:
        ((status, page),) = set(pool.map(get, [url] * 16))
    assert status == 200
    assert "tiny_cnn.tflite" in page


def test_reload_follows_the_file(save):
    path, second = save(model("first_input")), model("second_input")
    with serving(path) as url:
        assert "first_input" in get(url)[1]
        for length in (0, 6, len(second) // 2):
            path.write_bytes(second[:length])
            status, text = get(url)
            assert (status, "model.tflite" in text) == (503, True)
        path.unlink()
        assert get(url)[0] == 503
        path.write_bytes(second)
        assert "second_input" in get(url)[1]


def test_port_in_use(url, cli):
    result = cli("serve", EXAMPLE, "--port", urlsplit(url).port)
    assert result.returncode == 2
    assert "the port is in use. Choose another with --port" in result.stderr


def test_bad_input_is_refused_before_serving(run_cli, save):
    assert "is empty" in run_cli("serve", save(b""), "--port", 0).stderr
    assert "is not a port" in run_cli("serve", EXAMPLE, "--port", 70000).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_webserver_format_returns_on_ctrl_c():
    script = (
        "import signal, sys, tflite_analyzer as tfa\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "tfa.ModelAnalyzer.analyze(sys.stdin.buffer.read(), 'webserver', port=0); print('back')"
    )
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            process.stdin.write(model("from_bytes"))
            process.stdin.close()
            assert "from_bytes" in get(process.stdout.readline().decode().split()[-1])[1]
        finally:
            process.send_signal(signal.SIGINT)
        assert process.stdout.read() == b"back\n"
