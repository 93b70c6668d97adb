"""Mixes, samples and word-count tables."""

import itertools

import numpy as np
import pytest
from texts import by_hand, prose

import andrea_tok
from andrea_tok.measure.heldout import split_off
from andrea_tok.reading.corpus import open_corpus

MIX = '[[source]]\npath = "cats.txt"\nweight = {}\n\n[[source]]\nname = "dogs"\npath = ["dogs.txt"]\nweight = {}\n'


@pytest.fixture
def pets(tmp_path):
    (tmp_path / "cats.txt").write_text(" cat" * 90_000)
    (tmp_path / "dogs.txt").write_text(" dog" * 10_000)

    def mix(text):
        (tmp_path / "mix.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / "mix.toml"

    return mix


def test_a_weight_is_a_share_of_the_bytes(pets):
    assert andrea_tok.train(pets(MIX.format(0.9, 0.1)), 1).token_bytes(256) == b" cat"
    tok = andrea_tok.train(pets(MIX.format(1, 4)), 1)
    assert tok.token_bytes(256) == b" dog"
    assert tok.training["sources"] == [
        {"name": "cats.txt", "bytes": 360_000, "documents": 1, "share": 0.9, "weight": 0.2},
        {"name": "dogs", "bytes": 40_000, "documents": 1, "share": 0.1, "weight": 0.8},
    ]
    assert andrea_tok.audit(tok, pets(MIX.format(1, 4))).split_word_tokens.value == pytest.approx(0.2)


def test_a_short_source_is_no_burst(pets, tmp_path):
    (tmp_path / "cats.txt").write_text("".join(f"{number}\n cat cat<END>" for number in range(500)))
    (tmp_path / "dogs.txt").write_text(" dog dog")
    mix = pets(MIX.format('1\nseparator = "<END>"', 1))
    assert andrea_tok.train(mix, 1).token_bytes(256) == b" dog"


def test_the_counts_of_a_mix_keep_its_weights(pets, tmp_path):
    mix = pets(MIX.format(1, 4))
    andrea_tok.count(mix, tmp_path / "counts")
    direct, later = andrea_tok.train(mix, 2), andrea_tok.train(tmp_path / "counts", 2)
    assert (direct.fingerprint, direct.training) == (later.fingerprint, later.training)
    with pytest.raises(andrea_tok.Error, match="counts of a mix"):
        andrea_tok.train([tmp_path / "counts", tmp_path / "cats.txt"], 1)


def test_a_mix_as_windows_saves_it(pets):
    text = "\ufeff" + MIX.format(1, 4).replace("\n", "\r\n").replace('"cats.txt"', r"'.\cats.txt'")
    assert andrea_tok.train(pets(text), 1).token_bytes(256) == b" dog"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MIX.format("0,5", 1), "not valid TOML.*line 3"),
        (MIX.format(1, 1).encode("utf-16"), "save it as UTF-8"),
        (MIX.format(1, 0), "source 2: weight must be a number above 0"),
        (MIX.format('"60%"', 1), "source 1: weight must be a number"),
        (MIX.format(1, 1).replace("weight", "wieght"), "'wieght' is not a key"),
        (MIX.format(1, 1).replace("cats", "birds"), "birds.txt"),
        (MIX.format(1, 1).replace('"dogs"', '"cats.txt"'), "another source has the name"),
        (MIX.format(1, 1).replace('["dogs.txt"]', "[]"), "path must be a string or a list"),
        pytest.param(MIX.format(1, "9" * 5000), "too many digits", id="5000 digits"),
        pytest.param(MIX.format(1, "0x" + "f" * 5000), "at most 1e", id="5000 hex digits"),
        (MIX.format(1, "inf"), "weight must be a number"),
        ("title = 'x'\n" + MIX.format(1, 1), "is not a mix"),
        ("[project]\nname = 'x'", "is not a mix"),
    ],
)
def test_bad_mixes(pets, text, message):
    with pytest.raises(andrea_tok.Error, match=message):
        andrea_tok.train(pets(text), 1)


def test_a_sample_is_spread_over_all_the_text(tok, tmp_path):
    (tmp_path / "text").write_bytes(b"plain English words " * 135_000 + "ภาษาไทย ".encode() * 13_600)
    report = andrea_tok.audit(tok, tmp_path / "text", sample="600kB")
    assert report.bytes == pytest.approx(600_000, rel=0.05)
    assert report.single_bytes_by_script["Thai"].whole / report.bytes == pytest.approx(0.1, abs=0.03)


def test_a_sample_is_seeded(tmp_path):
    (tmp_path / "text").write_bytes(prose(0, 400_000).encode())
    runs = [{"seed": 1, "threads": 1}, {"seed": 1, "threads": 3}, {"seed": 2}]
    prints = [andrea_tok.train(tmp_path / "text", 200, sample=100_000, **run).fingerprint for run in runs]
    assert prints[0] == prints[1] != prints[2]


def test_a_sample_of_a_mix_follows_its_weights(pets, tmp_path):
    (tmp_path / "dogs.txt").write_text(" dog" * 200_000)
    sources = andrea_tok.train(pets(MIX.format(3, 1)), 1, sample="400kB").training["sources"]
    assert [source["share"] for source in sources] == pytest.approx([0.75, 0.25], abs=0.05)


@pytest.mark.parametrize(
    "text",
    [
        "walk\t1200\ndon't\t30\n\"\t5\n",
        '\ufeffword,count\r\nwalk,"1,200"\r\n\r\ndon\'t,30\r\n"""",5\r\n,\r\n',
        'sep=;\nWord list;;\n\nWord;Count;\nwalk;1 200;\ndon\'t;30,0;\n"""";5;',
        ',count,word,note\n0,1.2E+03,walk,\n1,30,don\'t,checked\n2,5,"""",\n3,1235,Total,\n',
        "   1200 walk\n     30 don't\n      5 \"\n",
        "walk 1000\rdon't   30\rwalk 200\r\" 5\runseen 0",
    ],
)
def test_word_counts_as_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "words.csv").write_bytes(text.encode())
    tok = andrea_tok.train(tmp_path / "words.csv", 3)
    assert [tok.token_bytes(token) for token in (256, 257, 258)] == [b" walk", b" don", b"'t"]
    assert tok.training["bytes"] == 1200 * 5 + 30 * 6 + 5 * 2


@pytest.mark.parametrize("row", ["cat\t1.234", "cat\t-4", "cat\tNaN", "cat", "cat\t1\t2", "cat\t" + "9" * 20])
def test_counts_that_are_in_doubt(tmp_path, row):
    (tmp_path / "words.tsv").write_text(f"dog\t1\nfox\t2\n{row}\n")
    with pytest.raises(andrea_tok.Error, match=r"words\.tsv, line 3"):
        andrea_tok.train(tmp_path / "words.tsv", 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word,count\ncat,\ndog,1\n", "line 2"),
        ("word,count\ncat,\ndog,\n", "no row with a word and a whole number"),
        ("word,count\n,1\n,2\n", "no row with a word and a whole number"),
        ("word,count\n", "no row with a word and a whole number"),
        ("cat,NaN\ndog,1\n", "line 1"),
        ("cat,1,9\ndog,2,8\n", "name that one 'count'"),
        ("Some prose, with a comma.\nAnd more.\n", "--input-format text"),
    ],
)
def test_no_row_is_dropped_in_silence(tmp_path, text, message):
    (tmp_path / "words.csv").write_text(text)
    with pytest.raises(andrea_tok.Error, match=message):
        andrea_tok.train(tmp_path / "words.csv", 1)


def test_a_job_that_cannot_follow_the_weights_says_so(pets, tok, tmp_path):
    with pytest.warns(andrea_tok.InputWarning, match="compare takes all of each source"):
        andrea_tok.compare(pets(MIX.format(1, 9)), segments=1)
    with pytest.warns(andrea_tok.InputWarning, match="dogs is too short for its weight"):
        andrea_tok.pack(tok, pets(MIX.format(1, 9)), tmp_path / "out", sample="100kB")


def test_counts_as_a_source_of_a_mix(pets, tmp_path):
    direct = andrea_tok.train(pets(MIX.format(1, 4)), 2)
    andrea_tok.count(tmp_path / "dogs.txt", tmp_path / "counts")
    stored = andrea_tok.train(pets(MIX.format(1, 4).replace("dogs.txt", "counts")), 2)
    assert (stored.fingerprint, stored.training) == (direct.fingerprint, direct.training)


def test_rare_words_keep_their_share_when_a_source_is_scaled_down(pets, tmp_path):
    (tmp_path / "cats.txt").write_text(
        "".join(" " + "".join(word) for word in itertools.product("abcdefghij", repeat=4))
    )
    report = andrea_tok.audit(by_hand(" dog"), pets(MIX.format(1, 9)))
    assert report.split_word_tokens.part == report.split_word_types.part == pytest.approx(1800, rel=0.1)
    assert report.split_word_types.whole == report.split_word_types.part + 1


@pytest.mark.parametrize("is_mix", [False, True])
def test_held_out_passages_are_all_the_others(pets, tmp_path, is_mix):
    texts = {name: [f"{name} {number}" for number in range(count)] for name, count in (("cats", 95), ("dogs", 5))}
    for name in texts:
        (tmp_path / f"{name}.txt").write_text("<END>".join(texts[name]))
    inputs = pets(MIX.format(1, 1)) if is_mix else [tmp_path / "cats.txt", tmp_path / "dogs.txt"]
    with open_corpus(inputs, {"separator": "<END>"}) as corpus:
        train, held = (
            [text.decode() for batch in half.batches() for text in batch.texts()] for half in split_off(corpus)
        )
    assert sorted(train + held) == sorted(texts["cats"] + texts["dogs"])
    assert sum("dogs" in text for text in held) == 1 if is_mix else [int(t[5:]) // 10 for t in held[:9]] == [*range(9)]
    assert len(held) in ((10, 11) if is_mix else (10,))


def test_a_sample_of_several_inputs_has_one_rate(pets, tmp_path):
    (tmp_path / "dogs.txt").write_text(" dog" * 270_000)
    sources = andrea_tok.train([tmp_path / "cats.txt", tmp_path / "dogs.txt"], 1, sample="400kB").training["sources"]
    assert [source["bytes"] for source in sources] == pytest.approx([100_000, 300_000], abs=20_000)


@pytest.mark.filterwarnings("ignore::andrea_tok.InputWarning")
@pytest.mark.parametrize("dogs_in_memory", [False, True])
def test_a_mix_from_python_serves_wherever_its_file_does(pets, tok, tmp_path, dogs_in_memory):
    (tmp_path / "dogs.txt").write_text(prose(0, 60_000))
    dogs = {"texts": [prose(0, 60_000)]} if dogs_in_memory else {"path": [tmp_path / "dogs.txt"]}
    cats = {"path": tmp_path / "cats.txt", "weight": np.float32(0.2)}
    mix = andrea_tok.Mix([cats, {"name": "dogs", "weight": 0.8, **dogs}])
    assert repr(mix) == "<Mix of cats.txt 20.0%, dogs 80.0%>"
    for job in (
        lambda inputs: andrea_tok.train(inputs, 20).training,
        lambda inputs: andrea_tok.count(inputs, tmp_path / "counts"),
        lambda inputs: andrea_tok.audit(tok, inputs).to_dict(),
        lambda inputs: andrea_tok.sweep(inputs, sizes=[20]).to_dict(),
        lambda inputs: andrea_tok.refit(tok, inputs).tokenizer.fingerprint,
        lambda inputs: (
            andrea_tok.trim(tok, inputs, tmp_path / "trimmed.json") and (tmp_path / "trimmed.json").read_text()
        ),
        lambda inputs: andrea_tok.extend(tok, inputs, add=3).tokenizer.fingerprint,
        lambda inputs: andrea_tok.MorphSplitter.fit(inputs).split("rewalking"),
        lambda inputs: andrea_tok.pack(tok, inputs, tmp_path / "tokens", val=0.1),
    ):
        assert job(mix) == job(pets(MIX.format(1, 4)))


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ([], "a list of 1 to 256 sources"),
        ({"books/": 0.7}, "a list of 1 to 256 sources, such as"),
        ([{"path": "a"}], "source 1: weight must be a number"),
        ([{"path": "a", "weight": float("nan")}], "weight must be a number"),
        ([{"path": "a", "weight": 1}, {"path": "b/a", "weight": 1}], "source 2: another source has the name 'a'"),
        ([{"texts": ["a"], "weight": 1}], "needs a name"),
        ([{"texts": ["a"], "path": "a", "name": "a", "weight": 1}], "has no path"),
    ],
)
def test_a_bad_mix_is_refused_where_it_is_built(sources, message):
    with pytest.raises(andrea_tok.Error, match=message):
        andrea_tok.Mix(sources)


def test_inputs_of_one_name_are_told_apart_by_their_folder_or_a_number(tok, tmp_path):
    paths = [tmp_path / folder / "train.txt" for folder in ("old/en", "new/en", "new/cs")]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.write_text("Some text.")
    sources = andrea_tok.pack(tok, paths, tmp_path / "out")["splits"]["train"]["sources"]
    names = [source["name"].replace("\\", "/") for source in sources]
    assert names == ["en/train.txt", "en/train.txt (2)", "cs/train.txt"]


def test_a_mix_from_python_is_the_only_input(books):
    mix = andrea_tok.Mix([{"path": books, "weight": 1}])
    for inputs in ([books, mix], [books, mix, books]):
        with pytest.raises(andrea_tok.Error, match="must be the only input"):
            andrea_tok.train(inputs)
