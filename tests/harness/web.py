# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""HTTP on loopback."""
import http.server
import json
import socket
import threading
import urllib.error
import urllib.parse
import urllib.request
from typing import Callable

OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))
CLAIMS: list[socket.socket] = []


def free_address() -> str:
    """An address that stays free until its server starts. The port is below
    those that the kernel hands out, and a socket named after it keeps other
    test processes from choosing it too."""
    for port in range(20000, 32768):
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0ibwatch-port-{port}")
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            claim.close()
        else:
            CLAIMS.append(claim)
            return f"127.0.0.1:{port}"
    raise RuntimeError("no port is free")


def fetch(address, path, data=None, **query):
    """The response, with its body as .text; None if nobody is listening."""
    url = f"http://{address}{path}?{urllib.parse.urlencode(query, True)}"
    try:
        response = OPENER.open(url, data, 60)
    except urllib.error.HTTPError as error:
        response = error
    except OSError:
        return None
    with response:
        response.text = response.read().decode()
    return response


def fetch_json(address, path, **query):
    response = fetch(address, path, **query)
    return response and response.status == 200 and json.loads(response.text)


class Server(http.server.ThreadingHTTPServer):
    """Answers each request with the code and text of answer(path, body)."""

    def __init__(self, answer: Callable[[str, bytes], tuple]) -> None:
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                code, text = answer(self.path, self.rfile.read(
                    int(self.headers.get("Content-Length", 0))))
                self.send_response(code)
                self.end_headers()
                self.wfile.write(text.encode())
            do_POST = do_GET

            def log_message(self, *words: object) -> None:
                pass
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.05],
                         daemon=True).start()

    def __exit__(self, *failure: object) -> None:
        self.shutdown()
        self.server_close()
