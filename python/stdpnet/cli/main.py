"""Gathers the commands, and turns failures into a message and an exit status."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from stdpnet import __version__
from stdpnet.cli import cnn
from stdpnet.errors import InputError

# Each is the function of that name in the file of that name.
_COMMANDS = (
    "simulate resume analyze activity plot report patterns export thin sweep fit drift compare"
)

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in _COMMANDS.split():
    app.command()(getattr(import_module(f"stdpnet.cli.{name}"), name))
app.add_typer(cnn.app, name="cnn")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"stdpnet {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Study how losing synapses shapes a network."""
    if context.invoked_subcommand in ("simulate", "resume"):
        # They need no BLAS, whose idle threads spin on the simulation's cores as it starts.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Looking for plug-ins reads the metadata of every installed package.
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")


def main() -> None:
    # Imports make many objects and no garbage; searching them again and again costs 50 ms.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="stdpnet")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {where}{error.strerror or error}")
    except MemoryError:
        sys.exit("Error: out of memory. Choose a smaller size, window or model.")
