"""The overlay picture, and the folder of answers."""

from slidescout.results.batch import find_images
from slidescout.results.overlay import HIDDEN

__all__ = ["HIDDEN", "find_images"]
