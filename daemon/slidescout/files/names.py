"""Which files are previews, by their names."""

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
LABEL_SUFFIXES = (".tissue.png", ".artifact.png")

PLAN = ".plan.json"
ERROR = ".error.json"
MASK = ".mask.png"
OVERLAY = ".overlay.jpg"

_ANSWER_PICTURES = tuple(image + picture for image in IMAGE_SUFFIXES for picture in (MASK, OVERLAY))
_OUR_PICTURES = LABEL_SUFFIXES + _ANSWER_PICTURES


def is_input(name: str) -> bool:
    """An image by its name, but not a hidden file, as copies in progress are, nor a mask or overlay."""
    lower = name.lower()
    return lower.endswith(IMAGE_SUFFIXES) and not lower.startswith(".") and not lower.endswith(_OUR_PICTURES)
