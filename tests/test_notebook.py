"""The library in a notebook: tokens to look at, reports that print and draw themselves, and rows for pandas."""

import contextlib
import inspect
import io
import pydoc
import re
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from texts import any_bytes, by_hand, marked_by_hand, prose, written

import andrea_tok
from andrea_tok import Error, Texts
from andrea_tok.text.unicode import visible

HOSTILE = '<img src=x onerror="alert(1)"> $a$ \x1b[31m'
BYTES_ONLY = by_hand(" the")


class Html(HTMLParser):
    """The tags of some HTML, and the text of each coloured span."""

    def __init__(self, html):
        super().__init__()
        self.tags = []
        self.spans = []
        self.text = ""
        self._open_tag = None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._open_tag = tag

    def handle_endtag(self, tag):
        self._open_tag = None

    def handle_data(self, data):
        self.text += data
        if self._open_tag == "span":
            self.spans.append(data)

    def all(self, wanted):
        return [attributes for tag, attributes in self.tags if tag == wanted]


def test_tokenize_and_id_to_token():
    tok = by_hand(" kůň", b"\xc3\xa1s", b"\xe4\xb8")
    assert tok.tokenize(" kůňás中", bos=True) == ["<|bos|>", " kůň", "ás", "<0xE4><0xB8>", "<0xAD>"]
    assert tok.tokenize("<|bos|>", allowed_special="all") == ["<|bos|>"]
    assert tok.id_to_token(np.uint16(256)) == " kůň"
    assert [tok.token_to_id(tok.id_to_token(token)) for token in range(len(tok))] == list(range(len(tok)))
    for bad in (-1, len(tok), 1.0):
        with pytest.raises(Error, match="id must be a whole number from 0 to 259"):
            tok.id_to_token(bad)


def test_show_joins_the_tokens_that_split_a_character():
    tok = by_hand(" the", b"\xe4\xb8")
    view = tok.show("př the 中\n".encode() + b"\xff")
    assert str(view).splitlines() == [
        r"p|ř| the| |中|\n|\xff",
        "112 197 153 256 32 257 173 10 255",
        "13 bytes in 9 tokens",
        'Tokens that split a character are shown together: "ř" is 2, "中" is 2',
    ]
    html = Html(view._repr_html_())
    assert html.spans == ["p", "ř", " the", " ", "中", r"\n", r"\xff"]
    assert ["dotted" in span["style"] for span in html.all("span")] == [False, True, False, False, True, False, False]
    first, second, *_ = html.all("span")
    assert second["title"] == "197 153"
    assert first["style"] not in second["style"]  # another colour


@given(any_bytes)
def test_show_keeps_every_token_and_every_letter(text):
    html = Html(BYTES_ONLY.show(text)._repr_html_())
    assert "".join(html.spans) == visible(text)
    assert [int(token) for span in html.all("span") for token in span["title"].split()] == BYTES_ONLY.encode(text)


def test_show_draws_marks_and_special_tokens():
    lines = str(marked_by_hand(("Čč",), "\x12\x11").show("Č", bos=True)).splitlines()
    assert lines[0] == "<|bos|>|⌫⇧| |č"
    assert lines[-1].startswith("⇧ gives")


def test_show_keeps_text_as_text():
    view = by_hand("<img").show(HOSTILE)
    assert {tag for tag, _ in Html(view._repr_html_()).tags} == {"div", "span", "small"}
    assert "\x1b" not in str(view)


def test_the_commands_show_letters_too(cli, books, tmp_path):
    BYTES_ONLY.save(tmp_path / "v.json")
    assert cli("show", tmp_path / "v.json", "čaj")[1].decode().startswith("č|a|j\n")
    assert "ř(2)|" in cli("compare", books, "-n", 20, "-w", "řeka")[1].decode()
    cut_inside_a_character = written(tmp_path / "text.txt", "a" + "中" * 200)
    assert "中中\n" in cli("inspect", cut_inside_a_character)[1].decode()


@pytest.fixture(scope="module")
def czech_and_chinese(tmp_path_factory):
    folder = tmp_path_factory.mktemp("languages")
    return [written(folder / "czech", "the žluťoučký kůň " * 9), written(folder / "chinese", "中文 the " * 9)]


@pytest.fixture(scope="module")
def audited(czech_and_chinese):
    return andrea_tok.audit(by_hand(" the", " yak"), czech_and_chinese, against="andrea-4353", token_budget="1M")


@pytest.fixture(scope="module")
def compared(documents):
    return andrea_tok.compare(Texts(documents), segments=30)


@pytest.fixture(scope="module")
def swept(documents):
    return andrea_tok.sweep(Texts(documents), sizes=[20, 30])


def test_print_gives_the_terminals_report(cli, czech_and_chinese):
    report = andrea_tok.audit("andrea-4353", czech_and_chinese, fit=False)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        print(report)
    assert printed.getvalue() == cli("audit", "andrea-4353", *czech_and_chinese, "--no-fit")[1].decode()
    assert "\nBy source\n" in printed.getvalue()


def test_every_report_prints_and_draws_itself(audited, compared, swept):
    for report in (audited, compared, swept):
        assert " ".join(str(report).split()).startswith(report.verdict)
        assert repr(report).startswith(f"<{type(report).__name__}: {report.verdict[:20]}")
        assert len(repr(report)) < 400
        html = Html(report._repr_html_())
        assert [image["src"][:22] for image in html.all("img")] == ["data:image/png;base64,"] * 3
        assert html.all("table")


def test_without_matplotlib_a_report_says_how_to_get_its_plots(audited, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    html = Html(audited._repr_html_())
    assert html.all("table") and not html.all("img")
    assert "andrea-tok[report]" in html.text


def test_the_page_shows_split_characters_as_letters(audited, tmp_path):
    audited.save_html(tmp_path / "page.html")
    shown = "".join(Html((tmp_path / "page.html").read_text("utf-8")).spans)
    assert shown.count("žluťoučký kůň") == shown.count("中文") == 2 * 9
    assert "\\x" not in shown


def test_rows_of_an_audit(audited):
    tokenizers = pd.DataFrame(audited.to_rows()).set_index("tokenizer")
    assert list(tokenizers.index) == [audited.name, "andrea-4353"]
    ours = tokenizers.loc[audited.name]
    assert (ours.unused_percent, ours.unused_parameters) == (50, 768)
    assert ours.tokens_per_word == audited.tokens_per_word.value
    assert ours.fit_tokens_saved == audited.fit.tokens_saved
    assert ours.forecast_tokens == 1_000_000

    sources = pd.DataFrame(audited.to_rows("source"))
    assert list(sources.source) == ["czech", "chinese"] * 2
    assert sources.groupby("tokenizer").tokens.sum().to_dict() == tokenizers.tokens.to_dict()

    segments = audited.to_rows("segment")
    assert len(segments) == 2 + 4096
    assert segments[0] == {"tokenizer": audited.name, "id": 256, "text": " the", "uses": 17}
    with pytest.raises(Error, match="per 'source' or per 'segment', not per 'size'"):
        audited.to_rows("size")


def test_rows_of_a_comparison_and_a_sweep(compared, swept):
    scores = pd.DataFrame(compared.to_rows()).set_index("tokenizer")
    assert scores.bytes_per_token.to_dict() == {name: s.bytes_per_token for name, s in compared.tokenizers.items()}
    assert list(pd.DataFrame(swept.to_rows()).requested) == [20, 30]
    assert pd.DataFrame(swept.to_rows("segment")).tokenizer.value_counts().to_dict() == {"N = 20": 20, "N = 30": 30}


def test_every_value_in_a_row_is_a_scalar(audited, compared, swept):
    rows = [*audited.to_rows(), *audited.to_rows("source"), *compared.to_rows(), *swept.to_rows("segment")]
    assert {type(value) for row in rows for value in row.values()} <= {bool, int, float, str, type(None)}


def test_a_report_keeps_text_as_text(tmp_path):
    source = written(tmp_path / "<img src=x>", HOSTILE + prose(0, 300))
    report = andrea_tok.audit(by_hand("<img"), [source, written(tmp_path / "other", " cat")], fit=False)
    html = Html(report._repr_html_())
    assert all(image["src"].startswith("data:") for image in html.all("img"))
    assert "<img src=x>" in html.text and "<img" in html.spans
    assert "\x1b" not in str(report)


PUBLIC = [getattr(andrea_tok, name) for name in andrea_tok.__all__]


@pytest.mark.parametrize("function", [*filter(inspect.isfunction, PUBLIC), andrea_tok.MorphSplitter.fit])
def test_help_explains_every_option(function):
    parameters = inspect.signature(function).parameters
    options = set(parameters) - {"options"}
    if "ReadOptions" in str(parameters.get("options")):
        options |= set(andrea_tok.ReadOptions.__annotations__)
    explained = set(re.findall(r"^[ |]+(\w+): ", pydoc.plain(pydoc.render_doc(function)), re.MULTILINE))
    assert options <= explained
