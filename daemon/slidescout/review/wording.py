"""Each reason in plain words, for a technician who has read no manual."""

from typing import NamedTuple

from slidescout.data.reasons import ReasonCode


class Words(NamedTuple):
    title: str
    advice: str


_RETAKE = "Ask for a new preview."

WORDS: dict[str, Words] = {
    ReasonCode.TOO_DARK: Words("The picture is too dark", f"Check the lamp. {_RETAKE}"),
    ReasonCode.DARK_FIELD: Words("The glass is darker than the tissue", f"Check the lighting. {_RETAKE}"),
    ReasonCode.BLOWN_OUT: Words("The picture is all white", f"Check the exposure. {_RETAKE}"),
    ReasonCode.SEVERAL_SLIDES: Words("More than one slide is in view", f"Load one slide. {_RETAKE}"),
    ReasonCode.OVEREXPOSED: Words(
        "The picture is too bright",
        "Pale tissue may not show. Draw round any that you know of, or ask for a new preview.",
    ),
    ReasonCode.GLARE: Words(
        "A reflection hides some glass", "That part is scanned. Dismiss it if there is nothing under it."
    ),
    ReasonCode.BLURRED: Words(
        "The picture is blurred", "Small pieces may have been missed. Check the slide, or ask for a new preview."
    ),
    ReasonCode.SLIDE_NOT_FOUND: Words(
        "The slide's edges were not found", f"Tiles may lie on the label or the holder. Seat the slide again. {_RETAKE}"
    ),
    ReasonCode.SCALE_DOUBTFUL: Words(
        "The slide has an unlikely size", "Tiles may be misplaced. Have the scanner's calibration checked."
    ),
    ReasonCode.UNCERTAIN_TISSUE: Words(
        "Unsure what is tissue", "These are scanned. Take what is tissue, and dismiss the rest to save time."
    ),
    ReasonCode.BUBBLE_OR_TISSUE: Words(
        "A bubble, or a ring of tissue?", "Nothing else was found. Take it if it is a vessel or a cyst."
    ),
    ReasonCode.NO_BARE_GLASS: Words(
        "No bare glass is in view", "Everything is scanned. Dismiss or erase what is not tissue."
    ),
    ReasonCode.HEAVY_DIRT: Words(
        "The slide is very dirty", "These look like dirt and are not scanned. Take any that is tissue."
    ),
    ReasonCode.TISSUE_UNDER_PEN: Words(
        "Pen covers much of the tissue", "The pen is scanned too, since it may hide more. Dismiss it if it hides none."
    ),
    ReasonCode.EMPTY_PEN_RING: Words(
        "A pen ring looks empty", "Its inside is scanned. Take it if it holds a faint specimen."
    ),
    ReasonCode.STAIN_LEFT_OUT: Words(
        "Stained, but not plainly tissue", "These are scanned. Take what is tissue, and look for fainter parts."
    ),
    ReasonCode.OUT_OF_REACH: Words(
        "Some tissue is out of the scanner's reach",
        "It will not be scanned. Seat the slide again, or approve without it.",
    ),
    ReasonCode.SLOT_CUTS_TISSUE: Words(
        "Tissue runs out of the slot", f"What lies beyond is not scanned. Seat the slide again. {_RETAKE}"
    ),
    ReasonCode.ALL_LEFT_OUT: Words(
        "All that was found is left out", "Draw round what should be scanned, or approve the slide as empty."
    ),
    ReasonCode.NO_FOCUS_POINT: Words(
        "There is nowhere safe to focus", "Take or draw some tissue, or place a point with the Focus tool."
    ),
    ReasonCode.NO_TISSUE: Words("No tissue was found", "If there is some, draw round it, or try the pale profile."),
    ReasonCode.EMPTY_SLOT: Words("The slot looks empty", "If it holds a slide, draw round the tissue."),
    ReasonCode.FOCUS_POINT_REFUSED: Words(
        "A focus point is no longer used", "Its place has since been left out of the scan."
    ),
    ReasonCode.NO_BLANK_FIELD: Words("There is no clean glass for a blank field", "The scanner needs a stored one."),
}
"""A reason that only informs, and is of no use to a technician, has none."""

OTHER_SCANNED = Words("Also scanned, to be safe", "These need no answer. Dismiss any to save time.")
OTHER_LISTED = Words("Seen, and not scanned", "These need no answer. Take any that is tissue.")
