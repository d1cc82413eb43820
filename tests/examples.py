"""Run the Python examples of a Markdown page, as a user with a daemon and a preview would."""

import re

from slidescout.limits import DEFAULT_ENDPOINT

# What the manual leaves to the scanner's own software.
SCANNER = {"autofocus": lambda x, y: 5.0, "take_blank": print, "take_tile": print, "ask_operator": print}


def blocks_of(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def run_examples(blocks, endpoint, truth, folder):
    """`folder` must be the working directory. `truth` is the slide that the examples find there."""
    assert blocks
    truth.save(folder / "preview.png")
    truth.save(folder / "slide.svs")
    for block in blocks:
        exec(block.replace(DEFAULT_ENDPOINT, endpoint), dict(SCANNER))
