"""The `dedup` command. It mirrors the library, verb for verb.

Commands import the library inside their bodies, so that `--help` and `stats` never load the engine.
"""

import io
import logging
import sys
from typing import Annotated

import typer

from dedup.cli import apps, config, dashboard, documents, review, semantic, serve, upkeep
from dedup.cli.terminal import Messages, say
from dedup.errors import DedupError
from dedup.process import collect_less

app = typer.Typer(
    help="De-duplicate Chinese and English text, without dropping what is different.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for group in documents, review, semantic, upkeep, serve, dashboard, apps:
    app.add_typer(group.app)
app.add_typer(config.app, name="config")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("layered-dedup"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    collect_less()
    log = logging.getLogger("dedup")
    log.addHandler(Messages())
    log.setLevel(logging.INFO)
    log.propagate = False
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for Chinese on a terminal that has none
    try:
        app(prog_name="dedup")
    except DedupError as error:
        say(f"Error: {error}")
        sys.exit(2)
    except OSError as error:
        if not error.errno:
            raise
        place = f"{error.filename}: " if error.filename else ""
        say(f"Error: {place}{error.strerror}. Check the path, its permissions and the free space.")
        sys.stdout = None  # or Python tries again, at exit, to write what did not fit
        sys.exit(2)
