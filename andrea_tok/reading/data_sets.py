"""The layouts of Hugging Face data sets: a repository with its card, and what `save_to_disk` writes."""

import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from .input_file import suffixes
from .locations import open_binary

MIXED_SPLITS = "{files} looks like a test or validation split, and is read with the training split: see --exclude"
_SPLIT = re.compile(
    r"(?:^|[-._ /0-9])(?:(train|training)|validation|valid|val|dev|test|testing|eval|heldout)[-._ /0-9]"
)
_CARD_KEYS = {"configs", "dataset_info", "task_categories", "size_categories", "pretty_name"}
_RECORDS = (".parquet", ".arrow", ".jsonl", ".ndjson", ".json", ".csv", ".tsv")
_ABOUT = re.compile(r"(readme|licen[cs]e|citation)(\.\w+)?|dataset_(infos?|dict)\.json|state\.json")
_LONGEST_CARD = 1 << 22


def split_by_name(path: str) -> str | None:
    """The split that a path names: "train", "test" for any that is to measure on, or None."""
    found = _SPLIT.search(path.lower())
    return found and ("train" if found[1] else "test")


def not_for_training(paths: Sequence[str]) -> dict[str, str]:
    """Of the files under a folder, those that data sets in it do not give for training, each with the reason."""
    reasons: dict[str, str] = {}
    known, top_readme = set(paths), min((path for path in paths if path.endswith("README.md")), key=len, default="")
    for path in paths:
        name = os.path.basename(path)
        folder = path.removesuffix(name)
        is_saved = name == "state.json" and f"{folder}dataset_info.json" in known
        if is_saved or name in ("dataset_dict.json", "README.md"):
            card = _card(path) if name == "README.md" else {}
            if card is None and path != top_readme:
                continue
            inside = [other.removeprefix(folder) for other in paths if other.startswith(folder)]
            if name != "README.md" or _CARD_KEYS & (card or {}).keys() or _is_mostly_records(inside):
                reasons.update((folder + file, reason) for file, reason in _sift(inside, card or {}))
    return reasons


def _is_mostly_records(files: list[str]) -> bool:
    """What tells a data set from notes or code, where its README does not."""
    data = [file for file in files if not file.lower().startswith(("readme", "licen"))]
    return 2 * sum(suffixes(file)[0] in _RECORDS for file in data) > len(data)


def _card(path: str) -> dict[str, Any] | None:
    """The YAML that opens a data set's card; None for any other README."""
    with open_binary(path) as stream:
        found = re.match(rb"(?:\xef\xbb\xbf)?---\r?\n(.*?)\n---", stream.read(_LONGEST_CARD), re.DOTALL)
    if not found:
        return None
    import yaml

    try:
        card = yaml.safe_load(found[1])
    except (yaml.YAMLError, ValueError, RecursionError):
        return {}
    return card if isinstance(card, dict) else None


def _sift(files: list[str], card: dict[str, Any]) -> Iterator[tuple[str, str]]:
    declared = list(_declared(card.get("configs"), None))
    splits, has_records = {}, any(suffixes(file)[0] in (".parquet", ".arrow", ".jsonl") for file in files)
    for file in files:
        if _ABOUT.fullmatch(os.path.basename(file).lower()) or (has_records and file.endswith((".py", ".md", ".yaml"))):
            yield file, "a data set's card or description"
        elif re.fullmatch(r"cache-\w+\.arrow", os.path.basename(file)):
            yield file, "a data set's cache"
        else:
            named = [split_by_name(f"{split}/") for split, pattern in declared if split and _is_match(file, pattern)]
            splits[file] = ("train" if "train" in named else named[0]) if named else split_by_name(file)
    if set(splits.values()) != {"test"}:
        yield from (
            (file, "a test or validation split (name it to read it)") for file in splits if splits[file] == "test"
        )


def _is_match(file: str, pattern: str) -> bool:
    return fnmatch.fnmatchcase(file, pattern.removeprefix("./").replace("**/", "*"))


def _declared(node: Any, split: str | None, depth: int = 6) -> Iterator[tuple[str | None, str]]:
    """Each pattern in a card's `configs`, with its split."""
    if isinstance(node, str):
        yield split, node
    elif isinstance(node, list) and depth:
        for item in node[:1000]:
            yield from _declared(item, split, depth - 1)
    elif isinstance(node, dict) and depth:
        yield from _declared(node.get("data_files") or node.get("path"), node.get("split", split), depth - 1)
