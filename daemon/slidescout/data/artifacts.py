"""The kinds of artifact: what each is called in an annotation, in a model's outputs and in a plan."""

from enum import IntEnum
from typing import Literal, NamedTuple, get_args

ArtifactKind = Literal["pen", "bubble", "dirt", "edge", "not_glass"]
"""What a model looks for, and a plan lists."""
ARTIFACT_KINDS: tuple[ArtifactKind, ...] = get_args(ArtifactKind)


class Artifact(IntEnum):
    """The values of an artifact mask. Where two overlap, the lower one is recorded."""

    PEN = 1
    BUBBLE = 2
    DIRT = 3
    PRINT = 4
    EDGE = 5
    NOT_GLASS = 6
    UNSURE = 255


class ArtifactTraits(NamedTuple):
    kind: ArtifactKind
    layer_words: tuple[str, ...]
    """An annotation's layer is known by one of these in its name. Drafts use the first."""
    overlay: str | None
    """Its name as an overlay, if it can be laid on another slide."""
    colour: tuple[int, int, int]
    """In pictures."""


ARTIFACTS = {
    Artifact.PEN: ArtifactTraits("pen", ("pen",), "pen", (235, 30, 30)),
    Artifact.BUBBLE: ArtifactTraits("bubble", ("bubble",), "bubble", (150, 70, 255)),
    Artifact.DIRT: ArtifactTraits("dirt", ("dirt", "dust", "fold"), "dirt", (255, 140, 0)),
    Artifact.PRINT: ArtifactTraits("dirt", ("print", "brand"), "brand", (255, 140, 0)),
    Artifact.EDGE: ArtifactTraits("edge", ("edge",), None, (140, 140, 140)),
    Artifact.NOT_GLASS: ArtifactTraits("not_glass", ("label", "holder", "glass"), None, (72, 76, 84)),
}


def artifacts_of(kind: str) -> list[Artifact]:
    """The mask values that a model's output stands for."""
    return [artifact for artifact, traits in ARTIFACTS.items() if traits.kind == kind]


def traits_of(kind: ArtifactKind) -> ArtifactTraits:
    return ARTIFACTS[artifacts_of(kind)[0]]
