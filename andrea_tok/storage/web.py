"""Fsspec's file system for the web, made to outlast a slow or flaky server."""

import gzip
import html
import io
import re
import sys
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote, urljoin, urlsplit

import aiohttp
from aiohttp_retry import ExponentialRetry, RetryClient
from fsspec.asyn import sync
from fsspec.implementations.http import HTTPFileSystem
from fsspec.spec import AbstractBufferedFile
from yarl import URL

TIMEOUT = aiohttp.ClientTimeout(sock_connect=60, sock_read=60)  # seconds of silence; a response may take any time
ATTEMPTS = 5
FIRST_WAIT = 0.5  # seconds. The wait doubles, so a server has 7.5 seconds to recover
_RETRIED_STATUSES = {408, 429, 500, 502, 503, 504}  # those of a failure that may pass
_DROPPED: set[type[Exception]] = {aiohttp.ClientOSError, aiohttp.ServerDisconnectedError, aiohttp.ClientPayloadError}
_LONGEST_SKIP = 1 << 20  # reading past this many bytes takes about as long as a new connection
_VERSION_HEADERS = ("ETag", "Last-Modified", "Content-Encoding")  # two responses that agree in these can be joined
_REFUSED_ENCODINGS = ("br", "deflate", "zstd")
_NO_RESPONSE = sys.maxsize  # as the position of a response: no place in the file can be reached from it
_VIEW = re.compile(r"#.*|(?<=/)\?.*")  # the end of a link that picks a place in a page, or the order of a folder
_NEEDS_QUOTING = re.compile(r'[^!-~]|["<>\\^`{|}]|%(?![0-9A-Fa-f]{2})')


class _Request(aiohttp.ClientRequest):
    """A request that quotes only what cannot be sent as it is, after a redirect too. More would void a signature."""

    def __init__(self, method: str, url: URL, **options: Any) -> None:
        target = _NEEDS_QUOTING.sub(lambda found: quote(found[0], errors="surrogateescape"), url.raw_path_qs)
        origin = URL(str(url)).origin()  # this part is parsed again, and so encoded as usual
        super().__init__(method, URL(f"{origin}{target}", encoded=True), **options)


class WebFileSystem(HTTPFileSystem):  # type: ignore[misc]
    """Adds retries, downloads that resume, and listings that stay inside their folder."""

    protocol = ("http", "https")  # under which fsspec finds its settings

    async def set_session(self) -> RetryClient:
        defaults = {"timeout": TIMEOUT, "request_class": _Request, "requote_redirect_url": False}
        self.client_kwargs: dict[str, Any] = defaults | self.client_kwargs
        retries = ExponentialRetry(
            attempts=ATTEMPTS,
            start_timeout=FIRST_WAIT / 2,  # it is doubled before the first wait too
            statuses=_RETRIED_STATUSES,
            exceptions=_DROPPED,
            retry_all_server_errors=False,
        )
        return RetryClient(await super().set_session(), retry_options=retries)

    def _walk(self, path: str, *depth: Any, **options: Any) -> Any:
        """Walk a folder. Fsspec's own walk would pass in silence over one that it cannot list."""
        return super()._walk(path.rstrip("/") + "/", *depth, on_error="raise", **options)

    async def _ls_real(self, url: str, detail: bool = True, attempt: int = 1, **_: Any) -> list[Any]:
        """List only the links that lead into the folder: none that sorts it, or leaves it."""
        try:
            names = await super()._ls_real(url, detail=False)
        except aiohttp.ClientPayloadError:  # the client's own retries end with the headers
            if attempt == ATTEMPTS:
                raise
            return await self._ls_real(url, detail, attempt + 1)
        links = _links_inside(url, names)
        if not detail:
            return links
        return [{"name": link, "size": 0, "type": "directory" if link.endswith("/") else "file"} for link in links]

    def download(self, url: str, seeks: bool) -> io.BufferedIOBase:
        """Open a file. Unless the caller `seeks`, a Content-Encoding of gzip is decoded."""
        raw = _Download(self, url)
        stream = io.BufferedReader(raw)
        if seeks or not stream.peek(1):  # the peek sends the request
            return stream
        if "gzip" in raw.response.headers.get("Content-Encoding", ""):
            return gzip.GzipFile(fileobj=stream)  # aiohttp's own decoder would pass a body that is cut off
        return stream


def _links_inside(folder_url: str, names: list[str]) -> list[str]:
    """Return the distinct addresses under a folder, from the links that fsspec found on its page."""
    root = unquote(urlsplit(folder_url).path)
    links = set()
    for name in names:
        href = html.unescape(name.removeprefix(folder_url))
        link = _VIEW.sub("", urljoin(folder_url, href))
        path = unquote(urlsplit(link).path)
        if path.startswith(root) and path != root:
            links.add(link)
    return list(links)


class _Download(AbstractBufferedFile):  # type: ignore[misc]
    """A file's bytes as the server sends them. After a seek, or a response that ends early, it asks for the rest."""

    response: Any = None
    response_position = _NO_RESPONSE  # of the response's next byte, in the file
    loc: int  # fsspec's name for the position of the reader
    size: int | None  # a server need not say

    def read(self, length: int) -> Any:
        return sync(self.fs.loop, self._read, length)

    def close(self) -> None:
        if self.response:
            self.fs.loop.call_soon_threadsafe(self.response.close)
        super().close()

    async def _read(self, length: int) -> bytes:
        """Read from the open response if it is at or a little before the reader, and otherwise from a new one."""
        gap = self.loc - self.response_position
        is_near = 0 <= gap <= _LONGEST_SKIP
        self.response_position = _NO_RESPONSE  # until this read succeeds
        for attempt in range(ATTEMPTS):
            with suppress(*_DROPPED, TimeoutError, EOFError):
                if is_near and attempt == 0:
                    await self.response.content.readexactly(gap)
                elif self.size and self.loc >= self.size:
                    return b""
                else:
                    await self._request(is_resumed=is_near)
                block: bytes = await self.response.content.read(length)
                if block or self.loc >= (self.size or 0):
                    self.loc += len(block)
                    self.response_position = self.loc
                    return block
        raise ConnectionError(f"the server breaks off or times out at byte {self.loc:,}, {ATTEMPTS} times over")

    async def _request(self, is_resumed: bool) -> None:
        """Replace the response with one that starts where the reader is."""
        session = await self.fs.set_session()
        earlier = self.response
        if earlier:
            earlier.close()
        self.response = await session.get(self.fs.encode_url(self.path), **self._request_options())
        if not self.response.ok:
            raise ConnectionError(f"{self.response.status}, {self.response.reason}")
        encoding = self.response.headers.get("Content-Encoding", "")
        if encoding in _REFUSED_ENCODINGS:
            raise ConnectionError(f"it comes with Content-Encoding: {encoding}, where only gzip is read")
        if self.loc:
            self._check_range(has_changed=is_resumed and not _is_same_version(self.response, earlier))
        elif "gzip" in encoding:
            self.size = self.response.content_length  # HEAD may have measured the plain text

    def _request_options(self) -> dict[str, Any]:
        headers = {**self.fs.kwargs.get("headers", {}), "Accept-Encoding": "identity"}
        if self.loc:
            last_byte = self.size - 1 if self.size else ""
            headers["Range"] = f"bytes={self.loc}-{last_byte}"
        return {**self.fs.kwargs, "headers": headers, "auto_decompress": False}  # a range counts bytes as sent

    def _check_range(self, has_changed: bool) -> None:
        """Refuse a response that is not the rest of the same file. One that is also tells the file's size."""
        total = f"{self.size}|[*]" if self.size else "[0-9]+"
        stated = self.response.headers.get("Content-Range", "")
        rest = re.fullmatch(rf"bytes {self.loc}-\d+/(?P<total>{total})", stated)
        if not rest or has_changed:
            raise ConnectionError(f"it breaks off at byte {self.loc:,}, and the server does not send the rest")
        self.size = self.size or int(rest["total"])


def _is_same_version(response: Any, earlier: Any) -> bool:
    return all(response.headers.get(name) == earlier.headers.get(name) for name in _VERSION_HEADERS)
