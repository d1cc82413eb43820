"""The overlay picture, and the folder of answers."""

from slidescout.results.answers import withdraw
from slidescout.results.inputs import find_images
from slidescout.results.overlay import HIDDEN
from slidescout.results.waiting import wait_for_plan, wait_for_tray

__all__ = ["HIDDEN", "find_images", "wait_for_plan", "wait_for_tray", "withdraw"]
