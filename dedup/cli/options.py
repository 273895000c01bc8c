"""The arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, TyperException
from typer.core import TyperCommand

from dedup.errors import DedupError

if TYPE_CHECKING:
    from dedup.api import Store

StorePath = Annotated[
    Path | None, Option("--store", metavar="DIR", help="The store. Default: $DEDUP_STORE, else ./dedup-store.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Inputs = Annotated[list[Path], Argument(metavar="IN", help="Files, folders or globs.", readable=False)]
Kept = Annotated[bool, Option("--kept", help="Write the kept documents only.")]
Settings = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting. May be repeated.")]

Text = Annotated[
    str | None, Option("--text", metavar="COLUMN", help="The text column, if its name is not a usual one.")
]
Id = Annotated[str | None, Option("--id", metavar="COLUMN", help="The id column, or 'none' to have ids made.")]
Date = Annotated[str | None, Option("--date", metavar="COLUMN", help="The date column, or 'none'.")]
Url = Annotated[str | None, Option("--url", metavar="COLUMN", help="The URL column, or 'none'.")]
DateFormat = Annotated[str | None, Option(metavar="FORMAT", help="How dates are written, such as %d/%m/%Y.")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The encoding of text files that are not UTF-8, such as gbk.")
]
SkipBad = Annotated[Path | None, Option(metavar="FILE", help="Set broken rows aside in this file and go on.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Work on the Dask cluster at this address.")]


class TakesText(TyperCommand):
    """A command whose arguments are users' ids or texts, which may look like options."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        dashed = any(arg[:1] == "-" and arg[1:2] not in ("", "-") for arg in args)
        try:
            return super().parse_args(ctx, args)
        except TyperException as error:
            if dashed:
                error.message += "\nFor an id or a text that begins with a dash, put it last, after --."
            raise


def parsed(settings: list[str] | None) -> dict[str, str]:
    for setting in settings or []:
        if "=" not in setting:
            raise DedupError(f"{setting!r} is not a setting. Write KEY=VALUE, such as simhash.max_distance=2.")
    return {key.strip(): value.strip() for key, _, value in (setting.partition("=") for setting in settings or [])}


def existing(path: Path | None) -> Store:
    from dedup.api import Store

    return Store(path, create=False)
