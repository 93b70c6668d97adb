"""Whatever a record holds is used as its format means it, or named."""

import csv
import json
import re
import warnings

import datasets
import pandas
import pyarrow
import pyarrow.parquet
import pytest
from readers import nanogpt
from texts import read, said, shown, written

import andrea_tok
from andrea_tok import Error, InputWarning
from andrea_tok.reading import units

pytestmark = pytest.mark.filterwarnings("error::andrea_tok.InputWarning")
QUESTION, ANSWER = said("Q", "A")


@pytest.fixture
def chatml(chat_toks):
    return chat_toks["chatml"]


def lines_of(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def packed(tok, inputs, folder, **options):
    andrea_tok.pack(tok, inputs, folder / "out", **options)
    return nanogpt(folder / "out", "train"), list((folder / "out/train.mask").read_bytes())


def warned(work):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        work()
    return [str(item.message) for item in caught if item.category is InputWarning]


def call(name, call_id=None, **arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def calling(*calls):
    return {"role": "assistant", "content": None, "tool_calls": list(calls)}


def result(content, call_id=None, **more):
    return {"role": "tool", "tool_call_id": call_id, "content": content, **more}


def turns(tok, record, **options):
    """A short form of the layout, with what is trained on in «»."""
    return shown(tok, record, **options).replace("<|im_start|>", "").replace("<|im_end|>", ";").replace("\n", " ")[7:]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (
            {"instruction": "Q", "input": "", "output": "A", "system": "S", "history": [["q", "a"]]},
            "system S; user q; assistant «a;» user Q; assistant «A;» ",
        ),
        (
            {"prompt": "Q", "completion": "A", "history": said("q", "a")},
            "user q; assistant «a;» user Q; assistant «A;» ",
        ),
        ({"prompt": said("q", "a", "Q"), "completion": [ANSWER]}, "user q; assistant a; user Q; assistant «A;» "),
        ({"messages": json.dumps([QUESTION, ANSWER])}, "user Q; assistant «A;» "),
        ({"messages": None, "prompt": "Q", "completion": "A", "label": True}, "user Q; assistant «A;» "),
        ({"system": "S", "messages": [{"role": "system", "content": "S"}, ANSWER]}, "system S; assistant «A;» "),
        ({"messages": [ANSWER], "functions": [{"name": "f"}]}, '<tools> {"name": "f"} </tools>; assistant «A;» '),
        ([{**ANSWER, "weight": "0"}, {**ANSWER, "loss_weight": 0.0}], "assistant A; assistant A; "),
        ([{"role": "assistant", "content": "", "refusal": "No"}], "assistant «No;» "),
        ([calling({"name": "f", "args": {"a": None}})], '{"name": "f", "arguments": {"a": null}} </tool_call>;» '),
        ([calling({"name": "f", "arguments": ""})], '{"name": "f", "arguments": {}} </tool_call>;» '),
        (
            [
                {
                    "role": "assistant",
                    "content": [{"type": "tool_call", "value": '{"name": "f", "arguments": {"a": 1}}'}],
                }
            ],
            '{"name": "f", "arguments": {"a": 1}} </tool_call>;» ',
        ),
        ([calling(call("f", "1"), call("f", "2")), result("two", "2"), result("one", "1")], "tool one; tool two; "),
        ([calling(call("f"), call("g")), result("G", name="g"), result("F", name="f")], "tool F; tool G; "),
        (
            [calling(call("f", "1")), calling(call("f", "2")), result("two", "2"), result("one", "1")],
            "tool one; tool two; ",
        ),
        (
            [
                calling(call("f", "1"), call("f", "2")),
                *said([{"type": "tool_result", "tool_use_id": n, "content": n} for n in "21"]),
            ],
            "tool 1; tool 2; ",
        ),
        ([{"role": "assistant", "content": "<tool_call>f</tool_call>"}, result("1")], "tool 1; "),
    ],
)
def test_what_is_used(chatml, tmp_path, record, expected):
    assert turns(chatml, record).endswith(expected)
    path = written(tmp_path / "d.jsonl", lines_of([{"messages": record} if isinstance(record, list) else record]))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*no reply")
        assert packed(chatml, path, tmp_path) == chatml.encode_chat(record)


@pytest.mark.parametrize(
    ("record", "problem"),
    [
        ({"prompt": "Q", "completion": "A", "label": False}, "its label is false"),
        ({"messages": [QUESTION, ANSWER], "kto_tag": "False"}, "its kto_tag is false"),
        ({"messages": [QUESTION, {**ANSWER, "weight": -1}]}, "marks it as bad"),
        ({"messages": [calling({"name": "f", "arguments": '{"a": '})]}, "call to 'f' are not valid JSON"),
        ({"messages": [calling({"name": "f", "arguments": '{"a": NaN}'})]}, "not valid JSON"),
        ({"messages": [calling({"name": "f", "kwargs": {"a": 1}})]}, "the key 'kwargs'"),
        ({"messages": [calling(call("f", "1")), result("x", "9")]}, "for '9' answers no call"),
        ({"messages": [calling(call("f", "1")), result("x", "1"), result("y", "1")]}, "answers no call"),
        ({"messages": [QUESTION, result("x")]}, "answers no call"),
        ({"messages": [QUESTION, ANSWER, result("x", "1")]}, "answers no call"),
        ({"messages": [calling(call("f", "1"), call("f", "2")), result("x", "2")]}, "the call '1' has no result"),
        ({"messages": str([QUESTION, ANSWER])}, "'messages' is not JSON"),
    ],
)
def test_what_would_teach_something_false(chatml, tmp_path, record, problem):
    good = {"messages": [QUESTION, ANSWER]}
    path = written(tmp_path / "d.jsonl", lines_of([good, record]))
    with pytest.raises(Error, match=rf"d\.jsonl, line 2: .*{problem}"):
        packed(chatml, path, tmp_path)
    with pytest.raises(Error, match=problem):
        chatml.encode_chat(record)
    with pytest.warns(InputWarning, match="skipped 1 bad records, such as line 2"):
        assert packed(chatml, path, tmp_path, skip_bad_records=True) == chatml.encode_chat(good)


@pytest.mark.parametrize(
    ("record", "named"),
    [
        ({"messages": [QUESTION, ANSWER], "images": ["a.png"]}, "the key 'images'"),
        ({"messages": [QUESTION, ANSWER], "label": 0}, "the key 'label'"),
        ({"messages": [QUESTION, ANSWER], "history": "long ago"}, "the key 'history'"),
        ({"messages": [{"role": "system", "content": "S"}, ANSWER], "system": "other"}, "the key 'system'"),
        ({"messages": [QUESTION, {**ANSWER, "weight": 0.5}]}, "a weight other than 0 or 1"),
        ({"messages": [{**QUESTION, "weight": 1}, ANSWER]}, "the weight of a turn"),
        ({"messages": said([{"type": "text", "text": "Q", "{count}": "x"}], "A")}, "the key '{count}' from chat"),
        ({"messages": [calling({**call("f"), "note": "x"})]}, "the key 'note'"),
        ({"messages": [QUESTION, ANSWER, result("x")]}, "a tool's result with no call"),
    ],
)
def test_what_is_named_once_with_a_count_and_a_place(chatml, tmp_path, record, named):
    path = written(tmp_path / "d.jsonl", lines_of([{"messages": [QUESTION, ANSWER]}, record, record]))
    (message,) = warned(lambda: packed(chatml, path, tmp_path))
    assert named in message and message.startswith(str(path)) and message.endswith("2 times, the first at line 2")
    with pytest.warns(InputWarning, match=re.escape(named)):
        chatml.encode_chat(record)


def test_ids_and_times_get_one_quiet_line(chatml, tmp_path, cli):
    record = {"id": 1, "createdAt": "May", "source": "web", "messages": [{**QUESTION, "timestamp": 5}, ANSWER], "x": []}
    chatml.save(tmp_path / "v.json")
    path = written(tmp_path / "d.jsonl", lines_of([record] * 2))
    err = cli("pack", tmp_path / "v.json", path, "-o", tmp_path / "out", "--format", "nanogpt", "--val", 0)[2]
    assert "Keys that are not read: 'timestamp', 'id', 'createdAt', 'source'\n" in err and "warning" not in err
    assert b"createdAt" in cli("inspect", path)[1]
    assert "id" in json.loads(cli("inspect", path, "--json")[1])["inputs"][0]["unread"]
    assert chatml.encode_chat(record) == chatml.encode_chat([QUESTION, ANSWER])


def csv_of(path, records):
    names = list(dict.fromkeys(name for record in records for name in record))
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, names)
        writer.writeheader()
        for record in records:
            writer.writerow({name: v if isinstance(v, str) else json.dumps(v) for name, v in record.items()})
    return path


def table_of(records):
    return pyarrow.Table.from_struct_array(pyarrow.array(records))


def parquet_of(path, records):
    pyarrow.parquet.write_table(table_of(records), path)
    return path


def loaded(path, records):
    """As `datasets` loads JSON Lines: objects that differ in shape are kept as JSON text."""
    source = written(path.with_name("source.jsonl"), lines_of(records))
    return datasets.Dataset.from_json(str(source), cache_dir=str(path.with_name("cache")))


def saved(path, records):
    loaded(path, records).to_parquet(path)
    return path


FORMS = {
    "d.jsonl": lambda path, records: written(path, lines_of(records)),
    "d.json": lambda path, records: written(path, json.dumps(records)),
    "d.csv": csv_of,
    "d.parquet": parquet_of,
    "saved.parquet": saved,
    "records": lambda _, records: records,
    "table": lambda _, records: table_of(records),
    "batches": lambda _, records: table_of(records).to_batches(2),
    "columns": lambda _, records: {key: [r.get(key) for r in records] for key in table_of(records).column_names},
    "pandas": lambda _, records: table_of(records).to_pandas(integer_object_nulls=True),
    "pandas of records": lambda _, records: pandas.DataFrame(records),
    "data set": lambda _, records: datasets.Dataset(table_of(records)),
    "loaded": loaded,
    "streaming": lambda path, records: loaded(path, records).to_iterable_dataset(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_ids_mask_and_warning(chatml, tmp_path, form):
    records = [
        {"messages": [QUESTION, calling(call(name, "1", **{key: value}))], "tools": [{"name": name, key: "any"}]}
        for name, key, value in (("ferry", "port", "Quay"), ("lamp", "level", 3))
    ]
    records.append({"instruction": "Q", "input": "", "output": "A", "history": [["q", "a"]], "system": "S"})
    records.append({"prompt": said("q", "a", "Q"), "completion": [ANSWER]})
    encoded = list(map(chatml.encode_chat, records))
    expected = tuple([value for pair in encoded for value in pair[side]] for side in (0, 1))
    records[1]["mood"] = "glad"
    with pytest.warns(InputWarning, match="left out the key 'mood', 1 times") as caught:
        assert packed(chatml, FORMS[form](tmp_path / form, records), tmp_path) == expected
    assert sum(item.category is InputWarning for item in caught) == 1


@pytest.mark.parametrize("form", ["d.jsonl", "d.json", "d.csv", "d.parquet", "records", "table", "data set"])
def test_words_beside_a_plain_text(tmp_path, form):
    records = [{"text": f"Text {n}", "id": n, "stars": n, "title": "Bees" if n % 3 == 2 else ""} for n in range(30)]
    inputs = FORMS[form](tmp_path / form, records)
    (message,) = warned(lambda: read(inputs))
    assert re.search(r"the key 'title', 10 times, the first at (line [34]|record 3|row 3|.* position 2)\b", message)
    assert read(inputs, field="text") == [record["text"].encode() for record in records]


@pytest.mark.parametrize("form", ["d.jsonl", "d.json", "d.csv", "d.parquet"])
def test_a_key_whose_first_value_has_no_words(tmp_path, form):
    records = [{"text": "A book", "title": title} for title in ["1984"] * 10 + ["Bees", ""] * 290]
    (message,) = warned(lambda: read(FORMS[form](tmp_path / form, records)))
    assert "the key 'title', 300 times" in message


def test_history_comes_after_a_system_message(chatml):
    system = {"role": "system", "content": "S"}
    record = {"messages": [system, QUESTION, ANSWER], "history": [["q", "a"]]}
    assert chatml.encode_chat(record) == chatml.encode_chat([system, *said("q", "a", "Q", "A")])


def test_keys_that_were_left_out_singly_are_read_together(chatml, tmp_path):
    records = [{"text": "T", "prompt": "Why"}, {"text": "T", "completion": "Because"}]
    records.append({"text": "T", "prompt": "Q", "completion": "A"})
    with pytest.warns(InputWarning):
        ids, _ = packed(chatml, records, tmp_path)
    expected, _ = chatml.encode_chat([QUESTION, ANSWER])
    assert ids[-len(expected) :] == expected


def test_a_second_text_in_a_message_is_named_unless_it_repeats_the_first():
    assert read([{"messages": [{"role": "user", "content": "Q", "text": "Q"}]}]) == [b"Q"]
    with pytest.warns(InputWarning, match="left out the key 'text' from chat messages"):
        assert read([{"messages": [{"role": "user", "content": "Q", "text": "Something else"}]}]) == [b"Q"]


def test_braces_in_a_key_stay_text():
    (message,) = warned(lambda: read([{"text": "a", "{files} {0}": "some words"}]))
    assert "the key '{files} {0}'" in message


def test_the_first_place_in_a_later_range(tmp_path, monkeypatch):
    monkeypatch.setattr(units, "UNIT", 100_000)
    records = [{"text": "x" * 100, "title": "Bees" * (number >= 5000)} for number in range(9000)]
    path = written(tmp_path / "d.jsonl", lines_of(records))
    with pytest.warns(InputWarning, match="'title', 4,000 times, the first at line 5001"):
        andrea_tok.count(path, tmp_path / "counts")


def test_keys_that_are_data_give_a_bounded_number_of_warnings():
    messages = warned(lambda: read([{"text": "a", f"key {number}x": "words"} for number in range(500)]))
    assert len(messages) == 101 and "other keys, 400 times" in messages[-1]


def test_earlier_turns_are_text_too(tmp_path):
    records = [{"instruction": "Q", "output": "A", "history": [["q", "a"]]}, {"messages": json.dumps(said("Q", "A"))}]
    assert read(written(tmp_path / "d.jsonl", lines_of(records))) == [b"q\na\nQ\nA", b"Q\nA"]


@pytest.mark.parametrize("form", ["d.jsonl", "d.csv", "d.parquet"])
@pytest.mark.parametrize("blank", ["", " ", "\n"])
def test_json_text_under_a_named_field(chatml, tmp_path, form, blank):
    path = FORMS[form](tmp_path / form, [{"chat": blank + json.dumps([QUESTION, ANSWER])}] * 3)
    assert packed(chatml, path, tmp_path, field="chat")[0] == chatml.encode_chat([QUESTION, ANSWER])[0] * 3


def test_pack_says_how_much_is_to_be_learnt(chatml, tmp_path, cli):
    path = written(tmp_path / "d.jsonl", lines_of([{"messages": said("Q", "A")}, *[{"messages": [QUESTION]}] * 2]))
    chatml.save(tmp_path / "v.json")
    _, out, err = cli("pack", tmp_path / "v.json", path, "-o", tmp_path / "out", "--format", "nanogpt")
    assert b"2 tokens to be learnt" in out and "2 conversations have no reply to learn from, the first at line 2" in err
    andrea_tok.count(path, tmp_path / "counts", chat="chatml")  # where prompts alone are no mistake


def test_messages_with_no_roles_are_not_packed_in_silence(chatml, tmp_path):
    with pytest.warns(InputWarning, match="packed as plain text"):
        andrea_tok.pack(chatml, [{"messages": [{"content": "Q"}, {"content": "A"}]}], tmp_path)
