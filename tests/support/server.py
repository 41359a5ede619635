"""HTTP and HTTPS servers on loopback that serve a folder, well or badly."""

import base64
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from support.sandbox import run

JSON_PAGE = "application/vnd.pypi.simple.v1+json"
LOGIN_PAGE = b"<!DOCTYPE html><html><body><a href='/login'>Please sign in</a></body></html>"


class Redirect(str):
    """A fault that sends the client to this URL."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # or each answer on an open connection waits 40 ms

    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", headers=None, cut=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[:cut])
        self.close_connection = self.close_connection or cut is not None

    def as_received(self):
        """The request's target and headers, with its login decoded."""
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        return f"{login}@{unquote(self.path)}\n{self.headers}"

    def do_GET(self):
        server = self.server
        path = unquote(urlsplit(self.path).path)  # a proxy is asked for whole URLs
        server.requests.append((path, self.headers.get("Range"), time.monotonic()))
        server.transcript.append(self.as_received())
        login = server.login(path) if callable(server.login) else server.login
        if (
            login
            and self.headers.get("Authorization") != "Basic " + base64.b64encode(login.encode()).decode()
        ):
            return self.answer(401, headers={"WWW-Authenticate": 'Basic realm="mirror"'})
        fault = server.fault(path) if callable(server.fault) else server.fault
        if isinstance(fault, int):
            return self.answer(fault, headers=server.fault_headers)
        if isinstance(fault, Redirect):
            return self.answer(302, headers={"Location": fault})
        if fault == "stall":
            return server.closing.wait()
        if fault == "login":
            return self.answer(200, LOGIN_PAGE, {"Content-Type": "text/html"})
        file = server.folder / path.lstrip("/")
        if (file / "index.json").is_file():
            if JSON_PAGE not in self.headers.get("Accept", ""):
                return self.answer(406)
            return self.answer(200, (file / "index.json").read_bytes(), {"Content-Type": JSON_PAGE})
        file = file / "index.html" if file.is_dir() else file
        if not file.is_file():
            return self.answer(404)
        body, status = file.read_bytes(), 200
        headers = {"Content-Type": "text/html" if file.suffix == ".html" else "application/octet-stream"}
        if fault == "wrong":
            body = body[:-1] + bytes([body[-1] ^ 1])
        if server.honours_range and self.headers.get("Range", "").endswith("-"):
            start = int(self.headers["Range"][6:-1])
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
            body, status = body[start:], 206
        self.answer(status, body, headers, len(body) * 3 // 10 if fault == "drop" else None)

    do_HEAD = do_GET


class Server(ThreadingHTTPServer):
    """`fault` is a status, "stall", "login", "wrong", "drop" or a `Redirect`, or a function from a path to one."""

    def __init__(
        self, folder, fault=None, *, login=None, honours_range=True, certificate=None, fault_headers=None
    ):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.fault, self.login, self.honours_range = folder, fault, login, honours_range
        self.fault_headers, self.requests, self.closing = fault_headers, [], threading.Event()
        self.transcript = []
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, *_):
        pass  # clients hang up on purpose

    def asked(self, ending):
        return [request for request in self.requests if request[0].endswith(ending)]

    def close(self):
        if not self.closing.is_set():
            self.closing.set()
            self.shutdown()
            self.server_close()


def first(count, fault, ending=""):
    """Only the first requests for a file with this ending go wrong."""
    faults = iter([fault] * count)
    return lambda path: next(faults, None) if path.endswith(ending) else None


def private_authority(folder):
    """Returns the authority's certificate, and a server's certificate and key."""
    new = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    run(*new, "-subj", "/CN=Site CA", "-keyout", "ca.key", "-out", "ca.pem", cwd=folder)
    server = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-keyout", "server.key", "-out", "server.pem"]
    run(*new, "-subj", "/CN=mirror", *server, *signed, cwd=folder)
    return folder / "ca.pem", (folder / "server.pem", folder / "server.key")
