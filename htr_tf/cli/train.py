"""`htr-tf train`"""

import os
import subprocess
import sys

import typer

# Every word, --help included, is the training command's own.
PASS_THROUGH = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}


def train(context: typer.Context) -> None:
    """Train or fine-tune a model; the same as `python -m training.train`."""
    # -P: a folder named training in the working directory is not ours.
    command = [sys.executable, "-P", "-m", "training.train", *context.args]
    if os.name == "posix":  # in this process's place, so that signals reach it
        os.execv(sys.executable, command)
    raise typer.Exit(subprocess.call(command))
