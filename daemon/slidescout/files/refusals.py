"""Why a file cannot be read. Damage calls for another copy, and an unsupported kind for other camera settings."""

from slidescout.errors import BadImage

_LONGEST_CAUSE = 120


def damaged(kind: str, cause: object) -> BadImage:
    return BadImage(f"the {kind} file is damaged or cut short ({str(cause).strip()[:_LONGEST_CAUSE]})")


def unsupported(kind: str, feature: str) -> BadImage:
    return BadImage(f"a {kind} file with {feature} is not supported: save the preview as plain grey or RGB")


def unfinished(kind: str) -> BadImage:
    return BadImage(
        f"the {kind} file's end has not been written, as in a copy that has stalled: copy it again. "
        "If the picture really ends in a blank band, save it as PNG"
    )


def whole_slide() -> BadImage:
    return BadImage(
        "this is a whole-slide file, not a preview: give its path to 'slidescout plan' or to read_preview, "
        "which take its macro image"
    )


def no_macro() -> BadImage:
    return BadImage("this whole-slide file holds no macro image, the photo of the glass slide")
