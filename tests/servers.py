"""Hosts on loopback that fail as real ones do."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Server:
    """Serves a folder. requests: the path of each. starts: the first byte of each file that was sent.

    `faults` says what happens to the next requests: "cut" after ten bytes, "silence", an HTTP status, or a status
    with its headers.
    """

    def __init__(self, folder):
        self.folder, self.requests, self.starts, self.faults, self.resumes = folder, [], [], [], True
        folder.mkdir(exist_ok=True)
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                server.handle(self)

            do_HEAD = do_GET

            def log_message(self, *arguments):
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.http.server_port}"

    def answer(self, path):
        """The status, the headers and the body."""
        file = self.folder / path.lstrip("/")
        return (200, {}, file.read_bytes()) if file.is_file() else (404, {}, b"")

    def handle(self, request):
        self.requests.append(request.path)
        fault = self.faults.pop(0) if self.faults else None
        if fault == "silence":
            return
        if fault in (None, "cut"):
            status, headers, body = self.answer(unquote(urlsplit(request.path).path))
        else:
            status, headers, body = (fault, {}, b"") if isinstance(fault, int) else (*fault, b"")
        start = int(re.sub(r"\D", "", request.headers.get("Range", "0"))) if self.resumes and status == 200 else 0
        if start and start >= len(body):
            status, body = 416, b""
        elif start:
            status, headers["Content-Range"] = 206, f"bytes {start}-{len(body) - 1}/{len(body)}"
        self.starts += [start] * (status < 300)
        request.send_response(status)
        for key, value in (headers | {"Content-Length": len(body[start:])}).items():
            request.send_header(key, value)
        request.end_headers()
        if request.command == "GET":
            request.wfile.write(body[start : start + 10 if fault else None])

    def __enter__(self):
        threading.Thread(target=self.http.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.http.shutdown()
        self.http.server_close()


class Hub(Server):
    """Each folder OWNER/NAME is a model. gated: names of models. withheld: names of files that get a 503."""

    def __init__(self, folder):
        super().__init__(folder)
        self.branches, self.gated, self.withheld = {"main": "a" * 40}, set(), set()

    def answer(self, path):
        found = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)/(?:revision|resolve)/([^/]+)/?(.*)", path)
        if not found:
            return 404, {}, b""
        name, revision, file = found.groups()
        commit, model = self.branches.get(revision, revision), self.folder / name
        if not model.is_dir():
            return 401, {"X-Error-Code": "RepoNotFound"}, b""  # not 404, so that private models stay hidden
        if commit not in self.branches.values():
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        if not file:
            files = [{"rfilename": one.relative_to(model).as_posix()} for one in model.rglob("*") if one.is_file()]
            return 200, {}, json.dumps({"id": name, "sha": commit, "siblings": files}).encode()
        if name in self.gated:
            return 401, {"X-Error-Code": "GatedRepo"}, b""
        if file in self.withheld:
            return 503, {}, b""
        body = (model / file).read_bytes()
        return 200, {"X-Repo-Commit": commit, "ETag": hashlib.sha256(body).hexdigest()}, body
