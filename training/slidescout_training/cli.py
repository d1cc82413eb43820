"""The `slidescout-train` command."""

from slidescout.cli import make_app
from slidescout_training.commands.ablate import ablate
from slidescout_training.commands.draft import draft
from slidescout_training.commands.evaluate import evaluate
from slidescout_training.commands.fit import export, fit
from slidescout_training.commands.overlays import overlays
from slidescout_training.commands.patches import patches

app = make_app("Train SlideScout on a lab's own slides.")
for command in (draft, fit, export, evaluate, ablate, overlays, patches):
    app.command()(command)
