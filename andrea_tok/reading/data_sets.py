"""The layouts of Hugging Face data sets: a repository with its card, and what `save_to_disk` writes."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from ..errors import warn
from ..storage.access import open_binary
from .input_file import RECORD_SUFFIXES, suffixes

MIXED_SPLITS = "{files} looks like a test or validation split, and is read with the training split: see --exclude"
_TEST_SPLIT = "a test or validation split (name it to read it)"
_TRAIN = re.compile(r"(?<![a-z])train(ing)?(?![a-z])")
_TEST = re.compile(r"(?<![a-z])(validation|valid|val|dev|test|testing|eval|evaluation|heldout)(?![a-z])")
_SHARD = re.compile(r"\d+-of-\d+[^/]*")
_CARD_KEYS = {"configs", "dataset_info", "task_categories", "size_categories", "pretty_name"}
_ABOUT = re.compile(r"(readme|licen[cs]e|citation)(\.\w+)?|dataset_(infos?|dict)\.json|state\.json|cache-\w+\.arrow")
_LONGEST_CARD = 1 << 22


def held_out_splits(paths: Collection[str]) -> list[str]:
    """The files that are named as a split to measure on, unless all are.

    test.jsonl, val/a.txt and eval_gen-00-of-02.parquet are. So is qa_test.jsonl beside qa_train.jsonl, but
    blood-test-results.jsonl is not.
    """
    names = {path: path.lower().replace("\\", "/") for path in paths}
    training = {_shape(_TRAIN.sub("*", name)) for name in names.values() if _TRAIN.search(name)}

    def is_test(name: str) -> bool:
        stems = (part.partition(".")[0].strip("-_ 0123456789") for part in name.split("/"))
        is_shard = _TEST.search(name) and _SHARD.search(name) and not _TRAIN.search(name)
        return bool(is_shard or any(map(_TEST.fullmatch, stems))) or _shape(_TEST.sub("*", name)) in training

    found = [path for path, name in names.items() if _TEST.search(name) and is_test(name)]
    return found if len(found) < len(names) else []


def mixed_splits(paths: Collection[str]) -> list[str]:
    """The same, where no data set says that they are splits: a program's folder of tests is none."""
    has_training = any(_TRAIN.search(path.lower()) for path in paths)
    return [path for path in held_out_splits(paths) if has_training or suffixes(path)[0] in RECORD_SUFFIXES]


def _shape(name: str) -> str:
    """What the files of one split share: all but their numbers and suffixes."""
    return re.sub(r"[-._ 0-9]", "", name.removesuffix("".join(suffixes(name))))


def not_for_training(paths: Sequence[str]) -> dict[str, str]:
    """Of the files under a folder, those that data sets in it do not give for training, each with the reason."""
    reasons: dict[str, str] = {}
    known, top_readme = set(paths), min((path for path in paths if path.endswith("README.md")), key=len, default="")
    for path in paths:
        name = posixpath.basename(path)
        folder = path.removesuffix(name)
        card = _card(path) if name == "README.md" else {}
        is_saved = name == "dataset_dict.json" or (name == "state.json" and f"{folder}dataset_info.json" in known)
        if is_saved or card or path == top_readme:
            inside = [other.removeprefix(folder) for other in paths if other.startswith(folder)]
            data = [file for file in inside if not _ABOUT.fullmatch(posixpath.basename(file).lower())]
            records = [file for file in data if suffixes(file)[0] in RECORD_SUFFIXES]
            if is_saved or _CARD_KEYS & card.keys() or 2 * len(records) > len(data):  # else it is notes, or code
                reasons.update((folder + file, reason) for file, reason in _sift(inside, data, card))
    return reasons


def _card(path: str) -> dict[str, Any]:
    """The YAML that opens a data set's card; nothing for any other README."""
    with open_binary(path) as stream:
        found = re.match(rb"(?:\xef\xbb\xbf)?---\r?\n(.*?)\n---", stream.read(_LONGEST_CARD), re.DOTALL)
    import yaml

    try:
        card = found and yaml.safe_load(found[1])
    except (yaml.YAMLError, ValueError, RecursionError):
        return {}
    return card if isinstance(card, dict) else {}


def _sift(files: list[str], data: list[str], card: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if any(suffixes(file)[0] in (".parquet", ".arrow", ".jsonl") for file in data):
        data = [file for file in data if not file.endswith((".py", ".md", ".yaml"))]
    reasons = dict.fromkeys(files, "a data set's card, description or cache")
    reasons.update(dict.fromkeys(data, "not in the default config of the data set's card (name it to read it)"))
    splits = _declared(card, data)
    if not splits:
        reasons.update(dict.fromkeys(data, _TEST_SPLIT))
        chosen = set(data).difference(held_out_splits(data))
    else:
        reasons.update((file, _TEST_SPLIT) for name in splits if _TEST.search(name) for file in splits[name])
        names = [name for name in splits if _TRAIN.search(name)] or [name for name in splits if not _TEST.search(name)]
        chosen = {file for name in names or splits for file in splits[name]}
    return ((file, reason) for file, reason in reasons.items() if file not in chosen)


def _declared(card: dict[str, Any], files: list[str]) -> dict[str, list[str]]:
    """The files of each split in a card's default config, or in all its configs if none is the default."""
    from fsspec.utils import glob_translate

    configs = [config for config in _listed(card.get("configs")) if isinstance(config, dict)]
    defaults = [config for config in configs if config.get("default") or config.get("config_name") == "default"]
    if len(configs) > 1 and not defaults:
        warn("a data set's card has several configs, and none is the default: all are read, so text may repeat")
    splits: dict[str, list[str]] = {}
    for config in defaults or configs:
        for item in _listed(config.get("data_files") or "**"):
            entry = item if isinstance(item, dict) else {"path": item}
            for pattern in (pattern for pattern in _listed(entry.get("path")) if isinstance(pattern, str)):
                path = posixpath.normpath(posixpath.join(str(config.get("data_dir") or ""), pattern))
                wanted = re.compile(glob_translate(re.sub(r"(?<=[^/*])\*\*|\*\*(?=[^/])", "*", path)))
                matches = [file for file in files if wanted.match(file.replace("\\", "/"))]
                tests = set() if config.get("data_files") else set(held_out_splits(matches))
                for file in matches:
                    split = "test" if file in tests else str(entry.get("split", "train")).lower()
                    splits.setdefault(split, []).append(file)
    return splits


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
