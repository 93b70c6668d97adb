"""The layouts of Hugging Face data sets: a repository with its card, and what `save_to_disk` writes."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from ..errors import warn
from ..storage.access import open_binary
from .input_file import RECORD_SUFFIXES, suffixes

MIXED_SPLITS = "{files} looks like a test or validation split, and is read with the training split: see --exclude"
# The reasons to skip a file of a data set.
_TEST_SPLIT = "a test or validation split (name it to read it)"
_OTHER_CONFIG = "not in the default config of the data set's card (name it to read it)"
_NOT_DATA = "a data set's card, description or cache"

_TRAIN = re.compile(r"(?<![a-z])train(ing)?(?![a-z])")
_TEST = re.compile(r"(?<![a-z])(validation|valid|val|dev|test|testing|eval|evaluation|heldout)(?![a-z])")
_SHARD = re.compile(r"\d+-of-\d+[^/]*")
_DESCRIPTION_OR_CACHE = re.compile(
    r"(readme|licen[cs]e|citation)(\.\w+)?|dataset_(infos?|dict)\.json|state\.json|cache-\w+\.arrow"
)
_CARD_KEYS = {"configs", "dataset_info", "task_categories", "size_categories", "pretty_name"}  # any marks a data set
_FRONT_MATTER = re.compile(rb"(?:\xef\xbb\xbf)?---\r?\n(?P<yaml>.*?)\n---", re.DOTALL)
_LONGEST_CARD = 1 << 22  # bytes
_STARS_WITHIN_A_NAME = re.compile(r"(?<=[^/*])\*\*|\*\*(?=[^/])")  # as in data/**.json, which fsspec refuses


def held_out_splits(paths: Collection[str]) -> list[str]:
    """Return the files that are named as a test or validation split, or none if all are.

    test.jsonl, val/a.txt and eval_gen-00-of-02.parquet are. So is qa_test.jsonl beside qa_train.jsonl, but
    blood-test-results.jsonl is not.
    """
    names = {path: path.lower().replace("\\", "/") for path in paths}
    training_shapes = {_shape(name, _TRAIN) for name in names.values() if _TRAIN.search(name)}
    found = [path for path, name in names.items() if _is_test_split(name, training_shapes)]
    return found if len(found) < len(names) else []


def _is_test_split(name: str, training_shapes: set[str]) -> bool:
    if not _TEST.search(name):
        return False
    if _SHARD.search(name) and not _TRAIN.search(name):
        return True
    for part in name.split("/"):
        stem, _, _suffixes = part.partition(".")
        if _TEST.fullmatch(stem.strip("-_ 0123456789")):
            return True
    return _shape(name, _TEST) in training_shapes


def _shape(name: str, split_word: re.Pattern[str]) -> str:
    """Return what a file's name shares with those of its other splits: qa_train-01.jsonl gives "qa*"."""
    name = split_word.sub("*", name)
    stem = name.removesuffix("".join(suffixes(name)))
    return re.sub(r"[-._ 0-9]", "", stem)


def mixed_splits(paths: Collection[str]) -> list[str]:
    """Return the files that look like test splits in a folder that is no data set.

    They must be files of records, or lie beside a training split: a program's folder of tests is no split.
    """
    has_training = any(_TRAIN.search(path.lower()) for path in paths)
    return [path for path in held_out_splits(paths) if has_training or _holds_records(path)]


def _holds_records(path: str) -> bool:
    return suffixes(path).form in RECORD_SUFFIXES


def not_for_training(paths: Sequence[str]) -> dict[str, str]:
    """Find the data sets among a folder's files, and return the files to skip in them, each with the reason."""
    all_paths = set(paths)
    readmes = [path for path in paths if path.endswith("README.md")]
    top_readme = min(readmes, key=len, default="")
    reasons = {}
    for path in paths:
        name = posixpath.basename(path)
        folder = path.removesuffix(name)
        card = _read_card(path) if name == "README.md" else {}
        is_saved_split = name == "state.json" and f"{folder}dataset_info.json" in all_paths
        is_saved = is_saved_split or name == "dataset_dict.json"
        if not (is_saved or card or path == top_readme):
            continue
        files = [other.removeprefix(folder) for other in paths if other.startswith(folder)]
        data_files = [file for file in files if not _DESCRIPTION_OR_CACHE.fullmatch(posixpath.basename(file).lower())]
        is_mostly_records = 2 * sum(map(_holds_records, data_files)) > len(data_files)
        if is_saved or _CARD_KEYS & card.keys() or is_mostly_records:  # otherwise it is notes, or code
            for file, reason in _reasons_to_skip(files, data_files, card).items():
                reasons[folder + file] = reason
    return reasons


def _read_card(path: str) -> dict[str, Any]:
    """Return the YAML that opens a data set's card, or nothing for any other README."""
    with open_binary(path) as stream:
        front_matter = _FRONT_MATTER.match(stream.read(_LONGEST_CARD))
    if not front_matter:
        return {}
    import yaml

    try:
        card = yaml.safe_load(front_matter["yaml"])
    except (yaml.YAMLError, ValueError, RecursionError):
        return {}
    return card if isinstance(card, dict) else {}


def _reasons_to_skip(files: list[str], data_files: list[str], card: dict[str, Any]) -> dict[str, str]:
    """Return the files of one data set that are not in its training split, each with the reason."""
    if any(suffixes(file).form in (".parquet", ".arrow", ".jsonl") for file in data_files):
        data_files = [file for file in data_files if not file.endswith((".py", ".md", ".yaml"))]
    reasons = dict.fromkeys(files, _NOT_DATA)
    splits = _declared_splits(card, data_files)
    if splits:
        reasons.update(dict.fromkeys(data_files, _OTHER_CONFIG))
        for name, split_files in splits.items():
            if _TEST.search(name):
                reasons.update(dict.fromkeys(split_files, _TEST_SPLIT))
        chosen = {file for name in _training_splits(list(splits)) for file in splits[name]}
    else:
        reasons.update(dict.fromkeys(data_files, _TEST_SPLIT))
        chosen = set(data_files).difference(held_out_splits(data_files))
    return {file: reason for file, reason in reasons.items() if file not in chosen}


def _training_splits(names: list[str]) -> list[str]:
    """Return the splits that are named for training; failing that, those not named for testing; failing that, all."""
    for_training = [name for name in names if _TRAIN.search(name)]
    not_for_testing = [name for name in names if not _TEST.search(name)]
    return for_training or not_for_testing or names


def _declared_splits(card: dict[str, Any], files: list[str]) -> dict[str, list[str]]:
    """Return the files of each split in a card's default config, or in all its configs if none is the default."""
    configs = [config for config in _as_list(card.get("configs")) if isinstance(config, dict)]
    defaults = [config for config in configs if config.get("default") or config.get("config_name") == "default"]
    if len(configs) > 1 and not defaults:
        warn("a data set's card has several configs, and none is the default: all are read, so text may repeat")
    splits: dict[str, list[str]] = {}
    for config in defaults or configs:
        for split, pattern in _globs_of(config):
            matches = _matching(pattern, files)
            # A config that lists no files leaves its splits to their names.
            tests = set() if config.get("data_files") else set(held_out_splits(matches))
            for file in matches:
                splits.setdefault("test" if file in tests else split, []).append(file)
    return splits


def _globs_of(config: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield the split and the glob of each entry in a config's `data_files`."""
    folder = str(config.get("data_dir") or "")
    for item in _as_list(config.get("data_files") or "**"):
        entry = item if isinstance(item, dict) else {"path": item}
        split = str(entry.get("split", "train")).lower()
        for pattern in _as_list(entry.get("path")):
            if isinstance(pattern, str):
                yield split, posixpath.normpath(posixpath.join(folder, pattern))


def _matching(pattern: str, files: list[str]) -> list[str]:
    from fsspec.utils import glob_translate

    wanted = re.compile(glob_translate(_STARS_WITHIN_A_NAME.sub("*", pattern)))
    return [file for file in files if wanted.match(file.replace("\\", "/"))]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
