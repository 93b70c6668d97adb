"""Slow, flaky and odd web servers, all our own at the loopback address."""

import base64
import gzip
import io
import tarfile
import threading
import time
import zlib

import aiohttp
import fsspec
import pyarrow.parquet
import pytest
from servers import scripted
from texts import json_lines, prose, read

from andrea_tok import Error
from andrea_tok.reading import units
from andrea_tok.reading.corpus import open_corpus
from andrea_tok.storage import access, web

TEXT = prose(0, 300_000).encode()
HALF = len(TEXT) // 2
TEXTS = [prose(seed, 9000) for seed in range(40)]
DOCUMENTS = [text.encode() for text in TEXTS]
FRAMINGS = ["length", "short length", "none", "chunks", "chunks with no end"]


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(web, "FIRST_WAIT", 0)


def fetched(answer, path="a.txt"):
    with scripted(answer) as address:
        return read(f"{address}/{path}")


def parquet_file():
    file = io.BytesIO()
    table = pyarrow.table({"id": [f"{number:0999}" for number in range(len(TEXTS))], "text": TEXTS})
    pyarrow.parquet.write_table(table, file, row_group_size=2, compression="none")
    return file.getvalue()


def tar_file():
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        member = tarfile.TarInfo("a.txt")
        member.size = len(TEXT)
        archive.addfile(member, io.BytesIO(TEXT))
    return file.getvalue()


@pytest.mark.parametrize("framing", FRAMINGS)
def test_a_short_response_is_resumed(framing):
    assert fetched(lambda request: request.send_file(TEXT, 30_000, framing)) == [TEXT]


@pytest.mark.parametrize("framing", FRAMINGS)
def test_a_short_response_that_cannot_be_resumed_is_an_error(framing, cli):
    def answer(request):
        del request.headers["Range"]
        request.send_file(TEXT, HALF, framing)

    with pytest.raises(Error, match=r"a\.txt.* breaks off at byte"):
        fetched(answer)
    with scripted(answer) as address:
        status, _, message = cli("encode", "andrea-4353", f"{address}/a.txt")
    assert status == 1 and "breaks off at byte" in message


def test_a_file_of_unstated_size_is_resumed():
    def answer(request):
        if request.command == "HEAD":
            return request.reply(status=405)
        request.send_file(TEXT, 100_000, "chunks" if request.headers["Range"] else "chunks with no end")

    assert fetched(answer) == [TEXT]


@pytest.mark.parametrize(("later", "tag"), [(TEXT.upper(), "2"), (TEXT + b"More.", "1")], ids=["tag", "size"])
def test_two_versions_of_a_file_are_not_joined(later, tag):
    def answer(request):
        if request.headers["Range"]:
            return request.send_file(later, ETag=tag)
        request.send_file(TEXT, HALF, "none", ETag="1")

    with pytest.raises(Error, match="does not send the rest"):
        fetched(answer)


def test_a_file_that_shrinks_after_it_is_listed_is_an_error():
    def answer(request):
        request.send_file(TEXT if (request.command, request.number) == ("HEAD", 1) else TEXT[:HALF])

    with pytest.raises(Error, match=f"ends at byte {HALF:,} of {len(TEXT):,}"):
        fetched(answer)


@pytest.mark.parametrize(("name", "data"), [("d.jsonl", json_lines(TEXTS)), ("d.parquet", parquet_file())], ids=[1, 2])
def test_short_ranges_are_completed(name, data, monkeypatch):
    monkeypatch.setattr(units, "UNIT", 100_000)
    with scripted(lambda request: request.send_file(data, 40_000, "short length")) as address:
        assert read(f"{address}/{name}") == DOCUMENTS
        with open_corpus(f"{address}/{name}", {}) as corpus:
            assert len(corpus.units) > 1


def test_a_short_seek_needs_no_new_request():
    ranges = []

    def answer(request):
        ranges.append(request.headers["Range"])
        request.send_file(TEXT)

    with scripted(answer) as address, access.open_binary(f"{address}/a.txt", seeks=True) as file:
        for place in (10, HALF, 5):
            file.seek(place)
            assert file.read(9) == TEXT[place : place + 9]
    assert ranges == [None, f"bytes=10-{len(TEXT) - 1}", f"bytes=5-{len(TEXT) - 1}"]


def test_only_a_stall_times_out(monkeypatch):
    def trickle(request):
        request.reply(Content_Length=12)
        for _ in range(12 if request.command == "GET" else 0):
            time.sleep(0.05)
            request.wfile.write(b"a")

    def stall(request):
        request.send_file(TEXT, 0)
        if request.command == "GET":
            over.wait(20)
            request.wfile.write(TEXT)

    assert web.TIMEOUT.total is None and web.TIMEOUT.sock_read
    over = threading.Event()
    monkeypatch.setitem(fsspec.config.conf, "http", {"skip_instance_cache": True})
    monkeypatch.setattr(web, "TIMEOUT", aiohttp.ClientTimeout(sock_read=0.4))
    monkeypatch.setattr(web, "ATTEMPTS", 2)
    assert fetched(trickle) == [b"a" * 12]
    with pytest.raises(Error, match="times out at byte 0"):
        fetched(stall)
    over.set()


@pytest.mark.parametrize("failure", [429, 500, 502, 503, 504, "no answer", "half an answer"])
def test_every_kind_of_request_is_retried(failure):
    pages = {"/set/": b'<a href="sub/">', "/set/sub/": b'<a href="a.txt">', "/set/sub/a.txt": b"Some text."}

    def answer(request):
        if request.number % 4 == 0:
            request.send_file(pages[request.path])
        elif failure == "half an answer":
            request.send_file(pages[request.path], 5)
        elif failure != "no answer":
            request.reply(status=failure)

    assert fetched(answer, "set/") == [b"Some text."]


@pytest.mark.parametrize(("status", "attempts"), [(503, web.ATTEMPTS), (403, 1), (501, 1)])
def test_retries_have_a_bound_and_messages_no_secret(status, attempts):
    numbers = []

    def answer(request):
        if request.path.startswith("/a.txt"):
            return request.reply(status=302, Location="/b.txt?signature=secret")
        numbers.append(request.number)
        request.reply(status=status)

    with scripted(answer) as address, pytest.raises(Error, match=rf"cannot read .*a\.txt: {status}") as caught:
        read(f"{address.replace('//', '//me:secret@')}/a.txt?key=secret")
    assert max(numbers) == attempts and "secret" not in str(caught.value)


@pytest.mark.parametrize("status", [None, 404, 503])
def test_a_folder_that_cannot_be_listed_is_not_left_out(status):
    pages = {"/set/": b'<a href="sub/"> <a href="a.txt">', "/set/a.txt": TEXT}

    def answer(request):
        if request.path in pages:
            request.send_file(pages[request.path])
        elif status:
            request.reply(status=status)

    with pytest.raises(Error, match=r"cannot read .*/set/: \w"):
        fetched(answer, "set/")


@pytest.mark.parametrize("is_redirected", [False, True])
@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("a%2Fb%7e.txt?key=x%2Fy%3D%3a+z/", "/a%2Fb%7e.txt?key=x%2Fy%3D%3a+z/"),
        ("my café 100%.txt?key=x%2Fy", "/my%20caf%C3%A9%20100%25.txt?key=x%2Fy"),
    ],
)
def test_an_address_is_sent_as_given(typed, sent, is_redirected):
    def answer(request):
        if request.path == "/short.txt":
            return request.reply(status=302, Location=f"/{typed}".encode().decode("latin-1"))
        request.send_file(TEXT) if request.path == sent else request.reply(status=403)

    assert fetched(answer, "short.txt" if is_redirected else typed) == [TEXT]


def test_credentials_and_the_headers_in_fsspecs_settings_are_sent(monkeypatch):
    wanted = {"Authorization": f"Basic {base64.b64encode(b'me:a/b').decode()}", "X-One": "1", "X-Two": "2"}
    pages = {"/set/": b'<a href="a.txt">', "/set/a.txt": TEXT}

    def answer(request):
        is_known = all(request.headers[name] == value for name, value in wanted.items())
        request.send_file(pages[request.path], HALF) if is_known else request.reply(status=401)

    settings = {"headers": {"X-One": "1"}, "client_kwargs": {"headers": {"X-Two": "2"}}}
    monkeypatch.setitem(fsspec.config.conf, "http", settings)
    with scripted(answer) as address:
        assert read(f"{address.replace('//', '//me:a%2Fb@')}/set/") == [TEXT]


@pytest.mark.parametrize("path", ["pub/set/", "pub/set/**", "pub/set/**/*.txt"])
def test_a_listing_gives_only_the_files(path):
    def page(*links):
        others = ["?C=N;O=D", "?C=M&amp;O=A", "/", "/pub/", "../", "../other/", "./", "#top", "mailto:me@example.org"]
        return "".join(f'<a href="{link}">x</a>' for link in [*others, *links]).encode()

    pages = {
        "/pub/set/": page("./a:1.txt", "b&amp;c.txt", "b&amp;c.txt#end", "empty/", "sub/", "sub/?C=N"),
        "/pub/set/empty/": page(),
        "/pub/set/sub/": page("/pub/set/", "/pub/set/sub/?C=S", "/pub/set/sub/d%20e.txt"),
    }
    found = fetched(lambda request: request.send_file(pages.get(request.path, request.path.encode())), path)
    assert found == [b"/pub/set/a:1.txt", b"/pub/set/b&c.txt", b"/pub/set/sub/d%20e.txt"]


ENCODED = {
    "a.txt": (TEXT, [TEXT]),
    "a.txt.gz": (TEXT, [TEXT]),
    "twice.txt.gz": (gzip.compress(TEXT), [TEXT]),
    "a.tgz": (tar_file(), [TEXT]),
    "d.jsonl": (json_lines(TEXTS), DOCUMENTS),
    "d.parquet": (parquet_file(), DOCUMENTS),
}


@pytest.mark.parametrize("is_head_plain", [False, True])
@pytest.mark.parametrize("name", ENCODED)
def test_content_encoding(name, is_head_plain, monkeypatch):
    plain, documents = ENCODED[name]
    packed = gzip.compress(plain[:1000], 1) + gzip.compress(plain[1000:], 1)

    def answer(request):
        if is_head_plain and request.command == "HEAD":
            return request.send_file(plain)
        request.send_file(packed, 50_000, Content_Encoding="gzip")

    monkeypatch.setattr(units, "UNIT", 100_000)
    assert fetched(answer, name) == documents


def test_a_server_that_encodes_each_range_is_read_from_the_start():
    plain = parquet_file()

    def answer(request):
        if request.command == "HEAD":
            return request.send_file(plain)
        start = int(request.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
        stated = {"Content_Range": f"bytes {start}-{len(plain) - 1}/{len(plain)}"} if start else {}
        request.reply(gzip.compress(plain[start:], 0), 206 if start else 200, Content_Encoding="gzip", **stated)

    assert fetched(answer, "d.parquet") == DOCUMENTS


@pytest.mark.parametrize(("encoding", "message"), [("gzip", "ended before"), ("deflate", "Encoding: deflate")])
def test_an_encoded_response_that_cannot_be_decoded_is_an_error(encoding, message, cli):
    cut = (gzip if encoding == "gzip" else zlib).compress(TEXT)[:40_000]
    with scripted(lambda request: request.reply(cut, Content_Encoding=encoding)) as address:
        with pytest.raises(Error, match=message):
            read(f"{address}/a.txt")
        assert message in cli("encode", "andrea-4353", f"{address}/a.txt")[2]
