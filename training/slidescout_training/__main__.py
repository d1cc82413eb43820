"""`python -m slidescout_training` is `slidescout-train`, in the form that torchrun takes."""

from slidescout_training.cli import app

app(prog_name="slidescout-train")
