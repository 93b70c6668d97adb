"""The benchmarks' text: finding a data set in the data folder, reading its documents, and making text from it."""

import json
import random
import shutil
import sys
import sysconfig
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from common import MB

LANGUAGES = ("en", "cs", "zh", "code", "wiki", "assistant")  # the data sets that have held-out text
GOLD_LANGUAGE = {"en": "en", "cs": "cs", "wiki": "en", "assistant": "en"}  # whose gold words score each data set

_CODE_FILES_PER_HELD_OUT = 10
_LINES_PER_BLOCK = 128  # neighbouring lines share topics, so a tuning set keeps this many together
_BYTES_PER_TYPO = 800  # about 200 words
_CYRILLIC = str.maketrans(
    "abcdefghijklmnoprstuvzyáéíýěščřžůúňťďABCDEHIJKLMNOPRSTUVZ",
    "абцдефгхийклмнопрстувзыяэіїєшчщжюуњђґАБЦДЕХИЙКЛМНОПРСТУВЗ",
)


def dataset(args, name):
    """Return the folder that holds a data set's train/ and heldout/, or None if the data folder lacks the set.

    An archive is unpacked into the work folder, and `code` is copied there from Python's standard library.
    """
    if (args.data / name).is_dir():
        return args.data / name
    folder = args.work / name
    if folder.is_dir():
        return folder
    if name == "code":
        with _drafted(folder) as draft:
            _copy_standard_library(draft)
        return folder
    archive = next(args.data.glob(f"*{name}.tar.xz"), None)
    if archive is None:
        return None
    with _drafted(folder) as draft, tarfile.open(archive) as tar:
        tar.extractall(draft.parent, filter="data")  # the archive holds a folder with the set's name
    return folder


def datasets(args, names=LANGUAGES, find=dataset):
    """Return the folders, by name, of those data sets that the data folder has."""
    folders = {name: find(args, name) for name in names}
    return {name: folder for name, folder in folders.items() if folder}


def required_dataset(args, name, find=dataset):
    folder = find(args, name)
    if folder is None:
        sys.exit(f"{args.data} has no {name} text")
    return folder


def english(args):
    folder = dataset(args, "en")
    if folder is None:
        sys.exit(f"{args.data} has no English text: see corpus/README.md")
    return folder


def gold_file(args, language):
    return args.data / "gold" / f"{language}.tsv"


@contextmanager
def _drafted(folder):
    """Give a path to fill, which is then renamed to `folder`. So a stopped run leaves no half-made data set."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, folder.name)
        yield draft
        draft.rename(folder)


def _copy_standard_library(folder):
    root = Path(sysconfig.get_path("stdlib"))
    paths = sorted(path for path in root.rglob("*.py") if "site-packages" not in path.parts)
    for number, path in enumerate(paths):
        is_held_out = (number + 1) % _CODE_FILES_PER_HELD_OUT == 0
        target = folder / ("heldout" if is_held_out else "train") / f"{number:05}.py"
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)


def tuning_set(args, name):
    """Return a folder like that of `dataset`, made from the training text alone.

    Its heldout/ is a random part of the training text, about as large as the real held-out text.
    """
    source = dataset(args, name)
    if source is None:
        return None
    folder = args.work / f"tuning-{name}"
    if folder.is_dir():
        return folder
    blocks = list(_blocks(source / "train", name))
    random.Random(0).shuffle(blocks)
    bytes_wanted = sum(path.stat().st_size for path in (source / "heldout").iterdir())
    with _drafted(folder) as draft:
        for file_name, block in blocks:
            is_held_out = bytes_wanted > len(block) // 2
            target = draft / ("heldout" if is_held_out else "train") / file_name
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("ab") as file:
                file.write(block)
            bytes_wanted -= len(block)
    return folder


def _blocks(folder, name):
    """Yield the file name and the bytes of each block that a tuning set either trains on or holds out.

    A block is a whole file, except in JSON Lines and in the Chinese set, which has only four files.
    """
    for path in sorted(folder.iterdir()):
        lines = path.read_bytes().splitlines(keepends=True)
        is_divided = path.suffix == ".jsonl" or name == "zh"
        step = _LINES_PER_BLOCK if is_divided else max(1, len(lines))
        for first in range(0, len(lines), step):
            yield path.name, b"".join(lines[first : first + step])


def documents(folder):
    """Return a folder's documents, as bytes. A file is one document, but in JSON Lines each line is one."""
    found = []
    for path in sorted(folder.iterdir()):
        data = path.read_bytes()
        if path.suffix == ".jsonl":
            found.extend(text_of(json.loads(line)).encode() for line in data.splitlines())
        else:
            found.append(data)
    return found


def records(folder):
    """Return the parsed lines of a folder of JSON Lines."""
    return [json.loads(line) for path in sorted(folder.iterdir()) for line in path.read_bytes().splitlines()]


def text_of(record):
    """Return a record's text. That of a conversation has one message a line."""
    if "text" in record:
        return record["text"]
    return "\n".join(message["content"] for message in record["messages"])


def all_documents(args):
    """Return the distinct documents of every data set but `code`, held-out ones too."""
    found = []
    for folder in datasets(args, ("en", "cs", "zh", "wiki", "assistant", "dialogues")).values():
        for part in sorted(folder.iterdir()):
            found += documents(part)
    return list(dict.fromkeys(found))


def training_texts(args, name):
    """Return a data set's training documents as str, or none if the set is missing.

    "cyrillic" is the Czech novels respelt, which gives a script that has spaces and two bytes a letter.
    """
    if name == "cyrillic":
        return [text.translate(_CYRILLIC) for text in training_texts(args, "cs")]
    folder = dataset(args, name)
    if folder is None:
        return []
    return [document.decode("utf-8", "replace") for document in documents(folder / "train")]


def growing_text(args, megabytes):
    """Return a folder of text whose number of distinct words keeps growing.

    It is the English novels again and again. In each copy after the first, one word in 200 has a
    letter changed at random, which adds about 50,000 new words for each 64 MB.
    """
    folder = args.work / f"growing-{megabytes}"
    if (folder / ".done").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    novels = b"".join(documents(english(args) / "train"))
    total = megabytes * MB
    for copy, start in enumerate(range(0, total, len(novels))):
        text = np.frombuffer(novels[: total - start], np.uint8).copy()
        if copy > 0:
            _add_typos(text, np.random.default_rng(copy))
        text.tofile(folder / f"{copy:03}.txt")
    (folder / ".done").touch()
    return folder


def _add_typos(text, rng):
    """Replace a few of the lower-case ASCII letters in an array of bytes."""
    places = rng.integers(len(text), size=len(text) // _BYTES_PER_TYPO)
    is_letter = (text[places] >= ord("a")) & (text[places] <= ord("z"))
    places = places[is_letter]
    text[places] = rng.integers(ord("a"), ord("z") + 1, len(places))
