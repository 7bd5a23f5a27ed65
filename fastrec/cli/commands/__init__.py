"""The commands. Each imports what it needs only when it runs, so that help comes at once."""

from typing import Annotated

import typer

import fastrec
from fastrec.cli.commands import asking, making, showing

app = typer.Typer(
    help="Find and recognise objects from a few photographs.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Rich's help would double the time to answer
    pretty_exceptions_enable=False,
)
_COMMANDS = (
    *(making.train, making.options, making.calibrate),
    *(asking.locate, asking.recognize, asking.evaluate, asking.serve),
    *(showing.info, showing.show, showing.demo, making.warmup),
)
for command in _COMMANDS:
    app.command()(command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"fastrec {fastrec.__version__}")
        raise typer.Exit


@app.callback()
def _before_any(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass
