"""A fixed list of classes, each of which may gather several of the annotations' labels."""

from collections.abc import Mapping, Sequence

from slidescout.errors import BadSettings

BACKGROUND = "background"
IGNORE = "Ignore*"

Classes = Sequence[str] | Mapping[str, Sequence[str]]
"""The names; or for each name, the further labels that are merged into it."""


class ClassList:
    def __init__(self, classes: Classes) -> None:
        merged = classes if isinstance(classes, Mapping) else dict.fromkeys(classes, ())
        if any(isinstance(labels, str) for labels in (classes, *merged.values())):
            raise BadSettings("classes must look like ['Tumor', 'Stroma'] or {'tumour': ['Tumor', 'Invasive']}")
        if len(merged) < len(classes):
            raise BadSettings("classes names a class twice")
        self.names = list(merged)
        self._by_label: dict[str, str] = {}
        for name, labels in merged.items():
            for label in (name, *labels):
                first = self._by_label.setdefault(_folded(label), name)
                if first != name:
                    raise BadSettings(f"the label {label!r} is in two classes, {first!r} and {name!r}")

    def class_of(self, label: str) -> str | None:
        return self._by_label.get(_folded(label))


def is_region(label: str) -> bool:
    """QuPath's class for the frame within which one works. It says nothing of the tissue."""
    return _folded(label) == "region*"


def is_ignored(label: str) -> bool:
    """QuPath leaves out of its measurements every class that ends in an asterisk."""
    return _folded(label) == "ignore" or label.endswith("*")


def _folded(label: str) -> str:
    return label.strip().casefold()
