"""The `evaldsl` command."""

import sys


def run() -> None:
    from evaldsl.cli.main import main

    sys.exit(main(sys.argv[1:]))
