"""A web server on the loopback address, which can also answer as the Hugging Face Hub does."""

import http.server
import io
import json
import re
import threading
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

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        server.handle_error = lambda *_: None  # a client may hang up once it has seen enough
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
