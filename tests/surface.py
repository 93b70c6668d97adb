"""The public surface as data: every name, argument, default, flag and JSON key."""

import argparse
import dataclasses
import inspect

import andrea_tok
from andrea_tok.cli.parser import build_parser


def _parameters(function):
    """A line for each way to pass an argument: by position, by name, and not at all."""
    for place, item in enumerate(inspect.signature(function).parameters.values()):
        if item.kind is item.POSITIONAL_OR_KEYWORD:
            yield f"{place}:{item.name}"
        yield "**" if item.kind is item.VAR_KEYWORD else item.name
        if item.default is not item.empty:
            yield f"{item.name}={item.default!r}"


def surface():
    found = {}
    for name in andrea_tok.__all__:
        value = getattr(andrea_tok, name)
        found[name] = list(_parameters(value)) if inspect.isfunction(value) else []
        if dataclasses.is_dataclass(value):
            found[name] = [item.name for item in dataclasses.fields(value)]
        if inspect.isclass(value) and not issubclass(value, Exception):
            for key, member in inspect.getmembers(value):
                if not key.startswith("_") or (name, key) == ("TokenDataset", "__init__"):
                    is_python = inspect.isfunction(member) or inspect.ismethod(member)
                    found[f"{name}.{key}"] = list(_parameters(member)) if is_python else []
    (commands,) = (item for item in build_parser()._actions if isinstance(item, argparse._SubParsersAction))
    for name, parser in commands.choices.items():
        flags = [(flag, item.choices or ()) for item in parser._actions for flag in item.option_strings]
        found[f"andrea-tok {name}"] = [f"{flag} {word}".strip() for flag, words in flags for word in ("", *words)]
    return found


def _json_keys(value, path=""):
    if isinstance(value, dict):
        return {key for name, item in value.items() for key in (f"{path}/{name}", *_json_keys(item, f"{path}/{name}"))}
    return {key for item in value for key in _json_keys(item, path)} if isinstance(value, list) else set()


def result_keys(books, folder):
    tok = andrea_tok.train(books, 100)
    results = {
        "training": tok.training,
        "count": andrea_tok.count(books, folder / "counts"),
        "pack": andrea_tok.pack(tok, books, folder / "tokens", val=0.2),
        "audit": andrea_tok.audit(tok, books, overlap=True).to_dict(),
        "compare": andrea_tok.compare(books, segments=100, words=["walk"]).to_dict(),
        "sweep": andrea_tok.sweep(books, sizes=[100]).to_dict(),
    }
    deep = ("by_script/", "/classic/", "/bpe/")  # these repeat the keys beside them
    return {name: sorted(k for k in _json_keys(v) if not any(d in k for d in deep)) for name, v in results.items()}
