"""The `fastrec` command. The library is imported only once a command needs it."""

import os
import sys

from fastrec.cli.commands import app
from fastrec.cli.terminal import complain


def main() -> None:
    """Run a command. A user's mistake ends in one line and exit status 1 or, for usage, 2."""
    try:
        app(prog_name="fastrec")
    except SystemExit as stop:
        if stop.code == 130:  # Ctrl-C: do not wait for the workers
            sys.stdout.flush()
            os._exit(130)
        raise
    except (ValueError, TypeError, OSError) as error:
        complain(error)
        sys.exit(1)
