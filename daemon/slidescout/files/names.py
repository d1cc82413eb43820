"""Which files are previews, by their names."""

import re

from slidescout.data.options import SLOT_NAME

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
LABEL_SUFFIXES = (".tissue.png", ".artifact.png")

PLAN = ".plan.json"
TRAY = ".tray.json"
SURFACE = ".surface.json"
ERROR = ".error.json"
MASK = ".mask.png"
OVERLAY = ".overlay.jpg"

_ANY_IMAGE = "|".join(map(re.escape, IMAGE_SUFFIXES))
_ANSWER_PICTURE = re.compile(rf"({_ANY_IMAGE})(\.{SLOT_NAME.pattern})?({re.escape(MASK)}|{re.escape(OVERLAY)})$")


def is_input(name: str) -> bool:
    """An image by its name, but not a hidden file, as copies in progress are, nor a mask or overlay."""
    lower = name.lower()
    if lower.startswith(".") or not lower.endswith(IMAGE_SUFFIXES):
        return False
    return not lower.endswith(LABEL_SUFFIXES) and not _ANSWER_PICTURE.search(lower)
