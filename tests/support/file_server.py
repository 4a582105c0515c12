"""A web server on loopback that serves ranges, can play a hub, and can be slow or misbehave."""

import json
import re
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

COMMIT = "c0" * 20
_PACKET = 1 << 16


class Link:
    """All connections share its rate. A request costs a round trip, and so does a connection."""

    def __init__(self, bits_per_second, round_trip):
        self.rate, self.round_trip = bits_per_second / 8, round_trip
        self._free_at, self._lock = 0.0, threading.Lock()

    def carry(self, count, ready_at):
        """Waits until `count` bytes, which the server had at `ready_at`, have passed."""
        with self._lock:
            done_at = self._free_at = max(self._free_at, ready_at) + count / self.rate
        time.sleep(max(0, done_at - time.monotonic()))
        return done_at


class Seen(NamedTuple):
    method: str
    path: str
    query: str
    headers: object


class FileServer(ThreadingHTTPServer):
    """`files` maps paths to bytes or a `Path`. `before(handler)` is true if it has answered."""

    request_queue_size = 128

    def __init__(self, files=(), link=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.link = dict(files), link
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.before = lambda _handler: False
        self.validators = {"ETag": '"1"'}
        self.seen, self.connections, self._sent = [], [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def handle_error(self, request, client_address):
        """A client may hang up."""

    @property
    def sent(self):
        """Bytes of bodies."""
        return sum(self._sent)

    def forget(self):
        self.seen.clear()
        self._sent.clear()

    def play_hub(self, storage, repository="owner/repo", token=None):
        """As huggingface.co does, it sends a client on to `storage`, whose files it has."""
        self.signature = "signed-1"

        def check_signature(handler):
            is_valid = handler.query == f"Signature={self.signature}"
            return not is_valid and handler.answer(403)

        def resolve(handler):
            if token and handler.headers["Authorization"] != f"Bearer {token}":
                return handler.answer(401, {"X-Error-Code": "GatedRepo"})
            if handler.file == f"/api/models/{repository}/revision/main":
                names = [{"rfilename": path[1:]} for path in storage.files]
                return handler.answer(200, body=json.dumps({"siblings": names}).encode())
            if handler.file.startswith(f"/api/models/{repository}/revision/"):
                return handler.answer(404, {"X-Error-Code": "RevisionNotFound"})
            match = re.fullmatch(f"/{repository}/resolve/([^/]+)(/.+)", handler.path.split("?")[0])
            if not match:
                return handler.answer(401, {"X-Error-Code": "RepoNotFound"})
            if unquote(match[1]) not in ("main", "refs/pr/1", COMMIT):
                return handler.answer(404, {"X-Error-Code": "RevisionNotFound"})
            if (path := unquote(match[2])) not in storage.files:
                return handler.answer(404, {"X-Error-Code": "EntryNotFound"})
            location = f"{storage.url}{quote(path)}?Signature={self.signature}"
            return handler.answer(302, {"Location": location, "X-Repo-Commit": COMMIT})

        self.before, storage.before = resolve, check_signature


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.connections.append(self.connection)
        self._wait_a_round_trip()

    def log_message(self, *_):
        pass

    def _wait_a_round_trip(self):
        if self.server.link:
            time.sleep(self.server.link.round_trip)

    def do_GET(self):
        path, _, self.query = self.path.partition("?")
        self.file = unquote(path)
        self.server.seen.append(Seen(self.command, self.file, self.query, self.headers))
        self._wait_a_round_trip()
        if not self.server.before(self):
            self.send_file()

    do_HEAD = do_GET

    def answer(self, status, headers=(), body=b""):
        self._send(status, {"Content-Length": len(body), **dict(headers)}, [body])
        return True

    def send_file(self, headers=(), heeds_range=True, cut_after=None):
        """A header of None is left out."""
        content = self.server.files.get(self.file)
        if content is None:
            return self.answer(404)
        size = content.stat().st_size if isinstance(content, Path) else len(content)
        status, start, end, usual = 200, 0, size, dict(self.server.validators)
        if heeds_range and (
            asked := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
        ):
            status, start, end = 206, int(asked[1]), min(int(asked[2]) + 1, size)
            if start >= size:
                return self.answer(416, {"Content-Range": f"bytes */{size}"})
            usual["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
        headers = {"Content-Length": end - start, **usual, **dict(headers)}
        self.close_connection = cut_after is not None or headers["Content-Length"] is None
        end = end if cut_after is None else min(end, start + cut_after)
        self._send(status, headers, _packets(content, start, end))
        return True

    def _send(self, status, headers, packets):
        self.send_response(status)
        for key, value in headers.items():
            if value is not None:
                self.send_header(key, str(value))
        self.end_headers()
        ready_at = time.monotonic()
        for packet in packets if self.command == "GET" else ():
            if self.server.link:
                ready_at = self.server.link.carry(len(packet), ready_at)
            self.server._sent.append(len(packet))
            self.wfile.write(packet)


def _packets(content, start, end):
    if not isinstance(content, Path):
        yield from (content[at : min(at + _PACKET, end)] for at in range(start, end, _PACKET))
        return
    with content.open("rb") as file:
        file.seek(start)
        yield from (file.read(min(_PACKET, end - at)) for at in range(start, end, _PACKET))
