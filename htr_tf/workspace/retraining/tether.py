"""Runs a command until standard input closes, as it does when the app ends, even by a kill."""

import contextlib
import os
import subprocess
import sys
import threading

import psutil

KILLED = 137  # the exit status


def _end_with_input() -> None:
    os.read(sys.stdin.fileno(), 1)
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


if __name__ == "__main__":
    command = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
    threading.Thread(target=_end_with_input, daemon=True).start()
    status = command.wait()
    sys.exit(KILLED if status < 0 else status)
