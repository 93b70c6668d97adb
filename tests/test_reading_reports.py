"""Reports as people read them: in a terminal and a browser."""

import json
import shutil

import pytest
from rich.cells import cell_len
from texts import by_hand, prose, written

import andrea_tok

HOSTILE = "<script>alert(1)</script> =1+1 \x1b]0;title\x07 [red]x[/red] <img src=x> <!-- $a$ " * 3
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")


@pytest.fixture
def hostile(tmp_path):
    """A vocabulary, another, and two sources, all with markup in their names and their text."""
    by_hand("<script", "\x1b[", "=+", "[bold", "</", " cat", " Catch", "<!--").save(tmp_path / "v.json")
    by_hand(" cat").save(tmp_path / "_$\\x$<b>.json")
    sources = written(tmp_path / "<img src=x>", HOSTILE), written(tmp_path / "cats", " cat" * 9)
    return tmp_path / "v.json", tmp_path / "_$\\x$<b>.json", sources


@pytest.mark.slow
def test_each_report_fits_80_columns(cli, books, vocab_file, tmp_path):
    long = written(tmp_path / ("a-very-long-name-" * 6), "中文字" * 60 + " " + "=" * 64 + prose(3, 500))
    for command in (
        ("audit", vocab_file, books, long, "--against", "andrea-4353,andrea-8449", "--token-budget", "5000B"),
        ("compare", books, "-n", 50, "--against", "portable,unigram,wordpiece,word,char,byte", "-w", "overwalkable"),
        ("sweep", books, "--sizes", "50,100", "--d-model", 8192),
    ):
        lines = cli(*command)[1].decode().splitlines()
        assert 70 < max(map(cell_len, lines)) <= 80
        assert " ".join(lines).startswith(json.loads(cli(*command, "--json")[1])["verdict"][:60])


def test_each_figure_has_its_line(tok, books):
    reports = andrea_tok.audit(tok, books, overlap=True, token_budget=9), andrea_tok.compare(books, segments=50)
    tables = [table for report in reports for table in report._drawing().tables]
    for table in (table for table in tables if table.title.startswith(("Segments (", "Text", "Held-out"))):
        explained = {note.split(":")[0] for note in table.notes if len(note) <= 78}
        assert {row[0] for row in table.rows if not row[0].startswith(" ")} <= explained


def test_the_terminal_shows_text_as_text(cli, hostile):
    out = cli("audit", hostile[0], *hostile[2])[1]
    assert b"\x1b" not in out and rb'"\x1b["' in out and b'"[bold"' in out


@pytest.mark.outside
@pytest.mark.skipif(not BROWSER, reason="Chromium is not on the PATH")
def test_the_page_in_a_browser(hostile, tmp_path):
    from playwright.sync_api import sync_playwright

    andrea_tok.audit(hostile[0], hostile[2], against=[hostile[1], "andrea-4353"]).save_html(tmp_path / "page.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER)
        page, events = browser.new_context(offline=True).new_page(), []
        for kind in ("request", "dialog", "pageerror", "console"):
            page.on(kind, events.append)
        page.goto((tmp_path / "page.html").as_uri())

        def column(number):
            return page.locator(f"#rows td:nth-child({number})").all_text_contents()

        assert column(2)[:2] == ['"<script"', r'"\x1b["'] and column(4)[0] == "only in <img src=x>"
        page.fill("#search", "CAT")
        assert column(2) == ['" cat"', '" Catch"']
        page.click("#segments th >> text=uses")
        assert column(3) == ["0", "9"]
        page.click("#segments th >> text=uses")
        assert column(3) == ["9", "0"]
        page.select_option("#filter", "unused")
        assert column(2) == ['" Catch"']
        page.fill("#search", "")
        page.select_option("#tokenizer", "andrea-4353")
        assert len(column(1)) == 100
        page.click("#more")
        assert len(column(1)) == 1100

        samples = page.locator(".samples .tokens").all()
        assert all(sample.text_content().startswith(r"<script>alert(1)</script> =1+1 \x1b]") for sample in samples)
        boxes = [sample.bounding_box() for sample in samples]
        assert boxes[0]["x"] < boxes[1]["x"] < boxes[2]["x"] and boxes[0]["y"] == boxes[2]["y"]
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
        assert [event.url for event in events if not event.url.startswith("data:")] == [page.url]


def test_vocab_lists_and_searches(cli, hostile):
    def ids(*flags):
        return [row["id"] for row in json.loads(cli("vocab", hostile[0], "--json", *flags)[1])["entries"]]

    assert ids() == list(range(265))
    assert (ids("-s", "CAT"), ids("--regex", "^<.$"), ids("--kind", "special")) == ([261, 262], [260], [264])
    assert ids("-s", "\x1b") == ids("-s", r"\x1b") == [27, 257]
    assert (ids("--ids", "3,258-259"), ids("--sort", "length", "--limit", 2)) == ([3, 258, 259], [256, 262])
    lines = cli("vocab", hostile[0], "--ids", "257,264")[1].decode().splitlines()
    assert [line.split() for line in lines[1:3]] == [
        ["257", "segment", "2", r'"\x1b["'],
        ["264", "special", "0", '"<|bos|>"'],
    ]
    assert lines[3] == "2 of 265 entries" and "not a regular expression" in cli("vocab", hostile[0], "--regex", "(")[2]
