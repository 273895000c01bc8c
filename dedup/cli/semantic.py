"""The command for the semantic layer."""

from typer import Typer

from dedup.cli.options import AsJson, StorePath, existing
from dedup.cli.terminal import counted, progress_bar, say, show_json

app = Typer()


@app.command()
def semantic(store: StorePath = None, as_json: AsJson = False) -> None:
    """Embed the kept documents that are new, and link or drop those that mean the same."""
    with progress_bar("Matching by meaning") as progress:
        night = existing(store).semantic(progress)
    if as_json:
        show_json(night)
    say(
        f"Embedded {night.embedded:,} of {counted(night.documents, 'kept document')}, "
        f"linked {night.linked:,} and dropped {night.dropped:,} in {night.seconds:.1f} s."
    )
    if night.without_vector:
        say(f"Passed over {counted(night.without_vector, 'document')} with no vector in semantic.column.")
