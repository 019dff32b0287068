"""`scripts/run` and `scripts/test` for PowerShell and cmd.

Usage: py scripts/windows.py run check SPEC [DATA...]
       py scripts/windows.py test [PYTEST ARGUMENTS]

A batch file would not do, since cmd would read the `>` of a requirement as a redirection.
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
MISTAKE = 2  # status 1 would read as "the model is rejected"


def set_up(extra):
    """Makes .venv hold evaldsl and that extra, unless it does already."""
    wanted = hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    done = VENV / f"evaldsl-ready-{extra or 'base'}"
    if PYTHON.exists() and done.exists() and done.read_text() == wanted:
        return
    print(f"Setting up {VENV}, which takes a minute and happens once.", file=sys.stderr)
    venv.create(VENV, with_pip=True)
    install = [PYTHON, "-m", "pip", "install", "--editable", f".[{extra}]" if extra else "."]
    if not sys.stderr.isatty():  # a person sees pip's progress, and a log is spared it
        install.append("-qq")
    subprocess.run(install, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True)
    done.write_text(wanted)


def main(command="", *words):
    if command not in ("run", "test"):
        print(__doc__, file=sys.stderr)
        return MISTAKE
    if sys.version_info < (3, 11):  # noqa: UP036
        print("error: evaldsl needs Python 3.11 or later", file=sys.stderr)
        return MISTAKE
    try:
        set_up("test" if command == "test" else "")
    except (OSError, subprocess.CalledProcessError) as problem:
        print(f"error: {VENV} could not be set up: {problem}", file=sys.stderr)
        return MISTAKE
    if command == "test":
        return subprocess.call([PYTHON, "-m", "pytest", *(words or ("-n", "auto"))], cwd=ROOT)
    return subprocess.call([PYTHON, "-m", "evaldsl", *words])


if __name__ == "__main__":
    signal.signal(signal.SIGINT, lambda *_: None)  # the child gets Ctrl-C too, and answers it
    sys.exit(main(*sys.argv[1:]))
