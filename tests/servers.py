"""Web servers on the loopback address: one for a folder, which can also answer as the Hub does, and one to script."""

import http.server
import io
import json
import re
import threading
from collections import Counter
from contextlib import contextmanager
from functools import partial
from urllib.parse import unquote


@contextmanager
def serving(folder, has_ranges):
    class Handler(http.server.SimpleHTTPRequestHandler):
        def send_head(self):
            path = unquote(self.path.partition("?")[0])
            if hub := re.fullmatch(r"/api/datasets/\w+/(\w+)(?:/tree/main/?(.*)|/.*)?", path):
                return self.reply(json.dumps(self.hub_listing(folder / hub[1], hub[2])).encode())
            file = folder / re.sub(r"^datasets/\w+/(\w+)/resolve/main", r"\1", path[1:])
            return self.reply(file.read_bytes()) if file.is_file() else super().send_head()

        def hub_listing(self, root, inner):
            if inner is None:
                return {"id": f"someone/{root.name}", "sha": "0" * 40}
            paths = (root / inner).glob("**/*" if "recursive=true" in self.path.lower() else "*")
            return [
                {
                    "type": "file" if p.is_file() else "directory",
                    "path": str(p.relative_to(root)),
                    "size": p.stat().st_size,
                    "oid": "0",
                }
                for p in paths
            ]

        def reply(self, data):
            asked = has_ranges and re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
            self.send_response(206 if asked else 200)
            if asked:
                self.send_header("Content-Range", f"bytes {asked[1]}-{asked[2]}/{len(data)}")
                data = data[int(asked[1]) : int(asked[2]) + 1]
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            return io.BytesIO(data[: len(data) // 2] if self.path.endswith("?drop") else data)

        def log_message(self, *_):
            pass

    with _running(partial(Handler, directory=folder)) as address:
        yield address


@contextmanager
def scripted(answer):
    """`answer(request)` replies to every request. `request.number` counts those with its method and path, from 1."""
    seen = Counter()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            seen[self.command, self.path] += 1
            self.number = seen[self.command, self.path]
            answer(self)

        do_HEAD = do_GET

        def reply(self, body=b"", status=200, **headers):
            """The headers are just those given, so the body can fall short of them."""
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        def send_file(self, data, most=None, framing="length", **headers):
            """Send a file, or the range of it that is asked for, but only `most` bytes of that."""
            asked = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
            start, stop = (int(asked[1]), int(asked[2] or len(data) - 1) + 1) if asked else (0, len(data))
            body = data[start:stop][:most]
            if asked:
                headers["Content_Range"] = f"bytes {start}-{stop - 1}/{len(data)}"
            if framing == "length" or self.command == "HEAD":
                headers["Content_Length"] = stop - start
            elif framing == "short length":
                headers["Content_Length"] = len(body)
            elif framing.startswith("chunks"):
                headers["Transfer_Encoding"] = "chunked"
                body = b"%x\r\n%b\r\n" % (len(body), body) + (b"0\r\n\r\n" if framing == "chunks" else b"")
            self.reply(body, 206 if asked else 200, **headers)

        def log_message(self, *_):
            pass

    with _running(Handler) as address:
        yield address


@contextmanager
def _running(handler):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.handle_error = lambda *_: None  # a client may hang up once it has seen enough
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
