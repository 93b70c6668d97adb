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
ATTEMPTS, FIRST_WAIT = 5, 0.5  # the wait doubles, so a server has 7.5 seconds to recover
_PASSING = {408, 429, 500, 502, 503, 504}  # the statuses of a failure that may pass
_DROPPED: set[type[Exception]] = {aiohttp.ClientOSError, aiohttp.ServerDisconnectedError, aiohttp.ClientPayloadError}
_LONGEST_SKIP = 1 << 20  # reading past this many bytes takes about as long as a new connection
_VERSION = ("ETag", "Last-Modified", "Content-Encoding")  # two responses with the same ones can be joined
_VIEW = re.compile(r"#.*|(?<=/)\?.*")  # the end of a link that picks a place in a page, or the order of a folder
_NEEDS_QUOTING = re.compile(r'[^!-~]|["<>\\^`{|}]|%(?![0-9A-Fa-f]{2})')


class _Request(aiohttp.ClientRequest):
    def __init__(self, method: str, url: URL, **options: Any) -> None:
        """Quotes only what cannot be sent as it is, after a redirect too. Any other change would void a signature."""
        target = _NEEDS_QUOTING.sub(lambda found: quote(found[0], errors="surrogateescape"), url.raw_path_qs)
        super().__init__(method, URL(f"{URL(str(url)).origin()}{target}", encoded=True), **options)


class WebFileSystem(HTTPFileSystem):  # type: ignore[misc]
    protocol = ("http", "https")  # under which fsspec finds its settings

    async def set_session(self) -> RetryClient:
        defaults = {"timeout": TIMEOUT, "request_class": _Request, "requote_redirect_url": False}
        self.client_kwargs: dict[str, Any] = defaults | self.client_kwargs
        retries = ExponentialRetry(
            ATTEMPTS, FIRST_WAIT / 2, statuses=_PASSING, exceptions=_DROPPED, retry_all_server_errors=False
        )
        return RetryClient(await super().set_session(), retry_options=retries)

    def _walk(self, path: str, *depth: Any, **options: Any) -> Any:
        return super()._walk(f"{path.rstrip('/')}/", *depth, on_error="raise", **options)  # or it omits the folder

    async def _ls_real(self, url: str, detail: bool = True, attempt: int = 1, **_: Any) -> list[Any]:
        """Only the links that lead into the folder: none that sorts it, or leaves it."""
        try:
            names = await super()._ls_real(url, detail=False)
        except aiohttp.ClientPayloadError:  # the client's own retries end with the headers
            if attempt == ATTEMPTS:
                raise
            return await self._ls_real(url, detail, attempt + 1)
        links = {_VIEW.sub("", urljoin(url, html.unescape(name.removeprefix(url)))) for name in names}
        root = unquote(urlsplit(url).path)
        inside = [link for link in links if (path := unquote(urlsplit(link).path)).startswith(root) and path != root]
        entries = [{"name": link, "size": 0, "type": "directory" if link.endswith("/") else "file"} for link in inside]
        return entries if detail else inside

    def download(self, url: str, seeks: bool) -> io.BufferedIOBase:
        raw = _Download(self, url)
        stream = io.BufferedReader(raw)
        is_gzip = not seeks and stream.peek(1) and "gzip" in raw.response.headers.get("Content-Encoding", "")
        return gzip.GzipFile(fileobj=stream) if is_gzip else stream  # aiohttp's own would pass one that is cut off


class _Download(AbstractBufferedFile):  # type: ignore[misc]
    """A file's bytes as the server sends them. After a seek, or a response that ends early, it asks for the rest."""

    response: Any = None
    reached = sys.maxsize  # where in the file the response stands, if there is a sound one
    loc: int
    size: int | None  # a server need not say

    def read(self, length: int) -> Any:
        return sync(self.fs.loop, self._read, length)

    def close(self) -> None:
        if self.response:
            self.fs.loop.call_soon_threadsafe(self.response.close)
        super().close()

    async def _read(self, length: int) -> bytes:
        gap, self.reached = self.loc - self.reached, sys.maxsize
        is_near = 0 <= gap <= _LONGEST_SKIP
        for attempt in range(ATTEMPTS):
            with suppress(*_DROPPED, TimeoutError, EOFError):
                if is_near and not attempt:
                    await self.response.content.readexactly(gap)
                elif self.size and self.loc >= self.size:
                    return b""
                else:
                    await self._request(is_resumed=is_near)
                block: bytes = await self.response.content.read(length)
                if block or self.loc >= (self.size or 0):
                    self.reached = self.loc = self.loc + len(block)
                    return block
        raise ConnectionError(f"the server breaks off or times out at byte {self.loc:,}, {ATTEMPTS} times over")

    async def _request(self, is_resumed: bool) -> None:
        headers = {**self.fs.kwargs.get("headers", {}), "Accept-Encoding": "identity"}
        if self.loc:
            headers["Range"] = f"bytes={self.loc}-{self.size - 1 if self.size else ''}"
        options = self.fs.kwargs | {"headers": headers, "auto_decompress": False}  # a range counts bytes as sent
        session = await self.fs.set_session()
        if earlier := self.response:
            earlier.close()
        self.response = await session.get(self.fs.encode_url(self.path), **options)
        stated = self.response.headers
        if not self.response.ok:
            raise ConnectionError(f"{self.response.status}, {self.response.reason}")
        if (encoding := stated.get("Content-Encoding", "")) in ("br", "deflate", "zstd"):
            raise ConnectionError(f"it comes with Content-Encoding: {encoding}, where only gzip is read")
        if self.loc:
            total = f"{self.size}|[*]" if self.size else "[0-9]+"
            rest = re.fullmatch(rf"bytes {self.loc}-\d+/({total})", stated.get("Content-Range", ""))
            if not rest or (is_resumed and any(stated.get(name) != earlier.headers.get(name) for name in _VERSION)):
                raise ConnectionError(f"it breaks off at byte {self.loc:,}, and the server does not send the rest")
            self.size = self.size or int(rest[1])
        elif "gzip" in encoding:
            self.size = self.response.content_length  # HEAD may have measured the plain text
