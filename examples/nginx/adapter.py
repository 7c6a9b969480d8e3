"""Starts nginx over two flaky back ends on free loopback ports, and turns inputs into requests."""

import grp
import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
{user}
events {{}}
http {{
  access_log off;
  client_body_temp_path temp; proxy_temp_path temp;
  fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  upstream back_ends {{
    random;
    server 127.0.0.1:{moody} max_fails=0;
    server 127.0.0.1:{slow} max_fails=0;
  }}
  server {{
    listen 127.0.0.1:{port};
    location / {{
      proxy_pass http://back_ends;
      proxy_next_upstream error http_503;
    }}
  }}
}}
"""


class Moody:
    """Each request breaks it with probability 0.05 or, if it is down, mends it with probability 0.2."""

    is_down = False

    def works(self) -> bool:
        self.is_down = random.random() < (0.8 if self.is_down else 0.05)
        return not self.is_down


def slow_works() -> bool:
    if random.random() < 0.1:
        time.sleep(0.05)
    return random.random() >= 0.1


def start_back_end(works: Callable[[], bool]) -> int:
    class Handler(BaseHTTPRequestHandler):
        def answer(self) -> None:
            self.send_response_only(200 if works() else 503)
            self.send_header("Content-Length", "0")
            self.end_headers()

        do_GET = do_POST = answer

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


@contextmanager
def nginx(moody: int, slow: int) -> Iterator[HTTPConnection]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        # Started by root, nginx looks for a group `nobody`, which Debian lacks.
        user = f"user root {grp.getgrgid(0).gr_name};" if os.geteuid() == 0 else ""
        Path(folder, "nginx.conf").write_text(
            CONFIGURATION.format(user=user, port=port, moody=moody, slow=slow)
        )
        process = subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
        try:
            # It writes this file once it is listening.
            while not Path(folder, "nginx.pid").exists():
                if process.poll() is not None:
                    sys.exit("nginx did not start")
                time.sleep(0.01)
            yield HTTPConnection("127.0.0.1", port)
        finally:
            process.terminate()
            process.wait()


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    moody = Moody()
    with nginx(start_back_end(moody.works), start_back_end(slow_works)) as connection:
        for line in sys.stdin:
            match line.split():
                case ["inputs"]:
                    reply = "get,post"
                case ["reset"]:
                    moody.is_down = False
                    reply = "ready"
                case ["step", "get" | "post" as method]:
                    connection.request(method.upper(), "/")
                    with connection.getresponse() as response:
                        response.read()
                        reply = "ok" if response.status == 200 else "error"
                case _:
                    reply = "!disabled"
            print(reply, flush=True)


if __name__ == "__main__":
    main()
