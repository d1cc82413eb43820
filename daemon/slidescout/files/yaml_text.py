"""Read YAML settings, and change one key of them."""

import os
import textwrap
from pathlib import Path
from typing import Any, get_args

import ruamel.yaml
import yaml
from pydantic import BaseModel
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from slidescout.errors import BadSettings
from slidescout.files.text import read_text
from slidescout.files.write import rewrite_whole

_FAULTS = (yaml.YAMLError, YAMLError, ValueError, RecursionError)


def read_yaml(path: Path) -> dict[str, Any]:
    """PyYAML gives the values, since ruamel.yaml reads some of them otherwise. But PyYAML keeps the last of two equal
    keys, which would silently drop a section of settings, so ruamel.yaml looks for those."""
    text = read_text(path)
    try:
        data = yaml.safe_load(text)
        _structure_reader().load(text)
    except DuplicateKeyError as error:
        key = str(error.problem).removeprefix("found duplicate key ").partition(" with value")[0]
        line = error.problem_mark.line + 1
        raise BadSettings(f"{path}, line {line}: the key {key} stands twice") from None
    except _FAULTS as error:
        raise BadSettings(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(data, dict | None):
        raise BadSettings(f"{path} must hold 'key: value' lines")
    return data or {}


def read_settings(path: Path, kind: type[BaseModel]) -> dict[str, Any]:
    """A YAML file's values for a record. Whatever the record declares as a path is taken relative to the file."""
    return _with_paths_in(path.parent, read_yaml(path), kind)


def _with_paths_in(folder: Path, settings: dict[str, Any], kind: type[BaseModel]) -> dict[str, Any]:
    resolved = dict(settings)
    for key in settings.keys() & kind.model_fields.keys():
        value = settings[key]
        annotation = kind.model_fields[key].annotation
        alternatives = get_args(annotation) or (annotation,)
        keywords = [word for alternative in alternatives for word in get_args(alternative)]
        if isinstance(value, str) and Path in alternatives and value not in keywords:
            resolved[key] = folder / os.path.expanduser(value)
        for section in alternatives:
            if isinstance(value, dict) and isinstance(section, type) and issubclass(section, BaseModel):
                resolved[key] = _with_paths_in(folder, value, section)
    return resolved


def set_yaml_key(path: Path, key: str, value: object) -> None:
    """Set one top-level key, and leave the rest of the file as it was typed. A missing file is made."""
    exists = path.exists()
    settings = read_yaml(path) if exists else {}
    text = _with_entry(read_text(path) if exists else "", key, value)
    try:
        is_right = yaml.safe_load(text) == settings | {key: value}
    except yaml.YAMLError:
        is_right = False
    if not is_right:
        raise BadSettings(f"{path} is laid out so that its {key} cannot be replaced: write to a new file")
    if exists and b"\r\n" in path.read_bytes():
        text = text.replace("\n", "\r\n")
    path.parent.mkdir(parents=True, exist_ok=True)
    rewrite_whole(path, text.encode())


def _with_entry(text: str, key: str, value: object) -> str:
    """ruamel.yaml only says where the entry stands: its writer would lay out the rest of the file afresh."""
    root = _structure_reader().compose(text)
    entries = root.value if isinstance(root, MappingNode) else []
    in_braces = isinstance(root, MappingNode) and root.flow_style
    if in_braces:
        entry = yaml.safe_dump({key: value}, default_flow_style=True, sort_keys=False).strip()[1:-1]
    else:
        indent = " " * entries[0][0].start_mark.column if entries else ""
        block = yaml.safe_dump({key: value}, default_flow_style=None, sort_keys=False)
        entry = textwrap.indent(block, indent).rstrip()

    for key_node, value_node in entries:
        if key_node.value == key:
            start = key_node.start_mark.index
            end = _end_of_entry(text, key_node, value_node)
            return text[:start] + entry.lstrip() + text[end:]
    if in_braces:
        after_brace = root.start_mark.index + 1
        return f"{text[:after_brace]}{entry}, {text[after_brace:]}"
    return f"{text.rstrip()}\n\n{entry}\n".lstrip("\n")


def _end_of_entry(text: str, key: Node, value: Node) -> int:
    """Where its last letter ends. The end mark of a block, or of an empty value, lies beyond the comments after it."""
    while isinstance(value, SequenceNode) and not value.flow_style:
        value = value.value[-1]
    if isinstance(value, MappingNode) and not value.flow_style:
        return _end_of_entry(text, *value.value[-1])
    if value.start_mark.index == value.end_mark.index:
        return text.find(":", key.end_mark.index) + 1
    return int(value.end_mark.index)


def _structure_reader() -> ruamel.yaml.YAML:
    """Reads the syntax that PyYAML does, and leaves every value as text."""
    reader = ruamel.yaml.YAML(typ="base", pure=True)
    reader.version = (1, 1)
    return reader
