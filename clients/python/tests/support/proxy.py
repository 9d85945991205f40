import threading
import time
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer


@dataclass
class Fault:
    """What the proxy does in place of passing on one reply. With no status, it hangs up."""

    status: int | None = None
    headers: dict[str, str] | None = None
    after_forwarding: bool = False


class FlakyProxy(HTTPServer):
    """Stands before a server, and spends one of `faults` on each request until none is left."""

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream, self.url = upstream.removeprefix("http://"), f"http://127.0.0.1:{self.server_port}"
        self.faults, self.headers_seen, self.times = [], [], []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def relay(self):
        proxy, sent = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        proxy.headers_seen.append(self.headers)
        proxy.times.append(time.monotonic())
        fault = proxy.faults.pop(0) if proxy.faults else None
        if fault is None:
            return self.answer(*self.forward(sent), {})
        if fault.after_forwarding:
            self.forward(sent)
        if fault.status:
            self.answer(fault.status, b"<h1>Not now</h1>", fault.headers or {})

    do_GET = do_POST = relay

    def forward(self, body):
        connection = HTTPConnection(self.server.upstream)
        connection.request(self.command, self.path, body, dict(self.headers))
        reply = connection.getresponse()
        result = reply.status, reply.read()
        connection.close()
        return result

    def answer(self, status, body, headers):
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
