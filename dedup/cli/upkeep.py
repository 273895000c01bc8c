"""The commands that look after a store."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from dedup.cli.options import AsJson, StorePath, existing
from dedup.cli.terminal import counted, progress_bar, say, show_json

app = Typer()


@app.command()
def verify(store: StorePath = None, as_json: AsJson = False) -> None:
    """Check a store, and rebuild its index if that is damaged. Exits 1 if anything else is."""
    with progress_bar("Verifying") as progress:
        health = existing(store).verify(progress)
    if as_json:
        show_json(health)
    if health.repairs:
        say(f"Rebuilt the index: {'; '.join(health.repairs)}.")
    say(
        f"The store is damaged: {'; '.join(health.faults)}. Restore a backup."
        if health.faults
        else "The store is sound."
    )
    raise Exit(int(bool(health.faults)))


@app.command()
def vacuum(
    archive_after: Annotated[
        int | None, Option(metavar="DAYS", min=0, help="Compress partitions older than this.")
    ] = None,
    store: StorePath = None,
    as_json: AsJson = False,
) -> None:
    """Erase deleted texts for good, merge the index, and archive old partitions."""
    with progress_bar("Vacuuming") as progress:
        done = existing(store).vacuum(archive_after=archive_after, progress=progress)
    if as_json:
        show_json(done)
    sizes = f"{done.bytes_before / 1e6:,.1f} MB → {done.bytes_after / 1e6:,.1f} MB"
    say(f"Erased {counted(done.erased, 'text')} and archived {counted(done.archived, 'row')}: {sizes}.")


@app.command()
def backup(target: Annotated[Path, Argument(metavar="DIR", help="A new folder.")], store: StorePath = None) -> None:
    """Copy a store safely, even while it is in use."""
    existing(store).backup(target)
    say(f"Copied the store to {target}. To restore it, use that folder as the store.")
