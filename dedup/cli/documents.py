"""The commands that take documents in and hand them out."""

import sys
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from dedup.cli import options
from dedup.cli.options import AsJson, StorePath, TakesText, existing, parsed
from dedup.cli.terminal import counted, progress_bar, say, show, show_json
from dedup.errors import DedupError

_ALERTS_SHOWN = 3

app = Typer()
Partition = Annotated[str | None, Option(metavar="DAY", help="The partition, as YYYY-MM-DD.")]


@app.command()
def run(
    inputs: options.Inputs,
    output: Annotated[
        Path, Option("--output", "-o", metavar="OUT", help="A .parquet, .jsonl, .csv, .tsv or .xlsx file.")
    ],
    kept: options.Kept = False,
    settings: options.Settings = None,
    text: options.Text = None,
    id: options.Id = None,
    date: options.Date = None,
    url: options.Url = None,
    date_format: options.DateFormat = None,
    encoding: options.Encoding = None,
    skip_bad: options.SkipBad = None,
    scheduler: options.Scheduler = None,
) -> None:
    """De-duplicate files in one go, leaving no store."""
    from dedup.api import run_to_file

    began = time.perf_counter()
    with progress_bar("De-duplicating") as progress:
        tally = run_to_file(
            inputs, output, settings=parsed(settings), kept=kept, progress=progress, scheduler=scheduler,
            text=text, id=id, date=date, url=url, date_format=date_format, encoding=encoding, skip_bad=skip_bad,
        )  # fmt: skip
    seconds = time.perf_counter() - began
    say(f"{_verdicts(tally.kept, tally.duplicates, tally.empty)} in {seconds:.1f} s. Wrote {output}.")


@app.command()
def ingest(
    inputs: options.Inputs,
    store: StorePath = None,
    partition: Annotated[str | None, Option(metavar="DAY", help="Default: the date column, else today.")] = None,
    update: Annotated[bool, Option("--update", help="Take every changed text as an update, even a stale one.")] = False,
    replace: Annotated[bool, Option("--replace", help="Delete the partition's documents that the files lack.")] = False,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting for a new store.")
    ] = None,
    text: options.Text = None,
    id: options.Id = None,
    date: options.Date = None,
    url: options.Url = None,
    date_format: options.DateFormat = None,
    encoding: options.Encoding = None,
    skip_bad: options.SkipBad = None,
    scheduler: options.Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Judge documents against a store, and add them to it."""
    from dedup import sources
    from dedup.api import Store

    # Before the store is opened, so that a mistyped path or day makes none.
    sources.files(inputs)
    day = sources.parse_day(partition) if partition is not None else None
    with progress_bar("Ingesting") as progress:
        done = Store(store, settings=parsed(settings)).ingest(
            inputs, day, update=update, replace=replace, progress=progress, scheduler=scheduler,
            text=text, id=id, date=date, url=url, date_format=date_format, encoding=encoding, skip_bad=skip_bad,
        )  # fmt: skip
    if as_json:
        show_json(done)
    others = {name: getattr(done, name) for name in ("updated", "edited", "unchanged", "stale", "deleted")}
    also = ", ".join(f"{count:,} {name}" for name, count in others.items() if count)
    judged = _verdicts(done.kept, done.duplicates, done.empty) if done.new + done.updated else "Nothing new"
    say(f"{judged}{f'; {also}' * bool(also)} in {done.seconds:.1f} s.")
    if done.stale:
        say("A stale row is from a day before its id was last changed or deleted. Pass --update to take it anyway.")
    # A backfill of years can raise dozens. A rollback changed the store, so it is always told.
    shown = [alert for alert in done.alerts if alert.rolled_back or alert in done.alerts[-_ALERTS_SHOWN:]]
    for alert in shown:
        say(f"Alert: {alert.message}")
    if more := len(done.alerts) - len(shown):
        say(f"`dedup alerts list` shows {counted(more, 'earlier alert')} too.")


@app.command(cls=TakesText)
def delete(
    ids: Annotated[list[str] | None, Argument(metavar="ID", show_default=False)] = None,
    from_file: Annotated[
        Path | None, Option("--from", metavar="FILE", help="A file of ids, or a table with an id column.")
    ] = None,
    store: StorePath = None,
    as_json: AsJson = False,
) -> None:
    """Delete documents. A keeper's duplicates are judged again."""
    from dedup.sources import read_ids

    if bool(ids) == bool(from_file):
        raise DedupError("Name the ids to delete, or a file of them with --from, but not both.")
    done = existing(store).delete(read_ids(from_file) if from_file else ids or [])
    if as_json:
        show_json(done)
    unknown = f" {counted(done.unknown, 'id')} had no document." * bool(done.unknown)
    say(f"Deleted {counted(done.deleted, 'document')} and judged {counted(done.rejudged, 'duplicate')} again.{unknown}")


@app.command()
def export(
    output: Annotated[Path, Argument(metavar="OUT", help="A .parquet, .jsonl, .csv, .tsv or .xlsx file.")],
    kept: options.Kept = False,
    since: Annotated[
        int | None, Option(metavar="CHANGE", help="Write what to add and remove since that change.")
    ] = None,
    partition: Partition = None,
    store: StorePath = None,
    as_json: AsJson = False,
) -> None:
    """Write the current documents with their verdicts, or the change feed."""
    done = existing(store).export(output, kept=kept, partition=partition, since=since)
    if as_json:
        show_json(done)
    say(f"Wrote {counted(done.rows, 'row')} to {output}, as of change {done.change}.")


@app.command(cls=TakesText)
def check(
    text: Annotated[str, Argument(metavar="TEXT", help="The text, or - to read it from stdin.")],
    store: StorePath = None,
    as_json: AsJson = False,
) -> None:
    """Show the verdict that a text would get. Stores nothing."""
    try:
        text = sys.stdin.buffer.read().decode("utf-8-sig") if text == "-" else text.encode().decode()
    except UnicodeError:
        raise DedupError("The text is not UTF-8. Convert it first, for example with iconv.") from None
    verdict = existing(store).check(text)
    if as_json:
        show_json(verdict._asdict())
    else:
        show(_sentence(verdict.status, verdict.duplicate_of, verdict.related_to, verdict.reason))


@app.command(cls=TakesText)
def explain(id: Annotated[str, Argument(metavar="ID")], store: StorePath = None, as_json: AsJson = False) -> None:
    """Show a document's verdict, its keeper, the evidence and a word diff."""
    found = existing(store).explain(id)
    if as_json:
        return show_json(found)
    show(f"{found.id}: {_sentence(found.status, found.duplicate_of, found.related_to, found.reason)}")
    facts = {
        "partition": found.partition,
        "version": found.version,
        "cluster_size": found.cluster_size,
        "layer": found.layer,
    }
    for name, fact in (facts | found.evidence).items():
        if fact is not None:
            show(f"  {name.replace('_', ' '):<20}{fact}")
    if found.diff:
        marks = {"delete": "[-{}-]", "insert": "{{+{}+}}"}
        show(f"\n[-only in {found.duplicate_of or found.related_to}-] {{+only in {found.id}+}}\n")
        show("".join(marks[kind].format(text) if kind in marks else _folded(text) for kind, text in found.diff))
    elif found.text is None:
        say("This store keeps fingerprints only, so there is no text to compare.")


@app.command()
def stats(store: StorePath = None, as_json: AsJson = False) -> None:
    """Show how many documents and duplicates a store has, and its last days."""
    from dedup.review import statistics
    from dedup.store.folder import Folder

    found = statistics.stats(Folder.at(store).existing().catalog)
    if as_json:
        return show_json(found)
    partitions, alerts = counted(len(found["partitions"]), "partition"), counted(len(found["alerts"]), "alert")
    show(f"{_verdicts(found['kept'], found['duplicates'], found['empty'])} in {partitions}")
    if found["duplicates"]:
        show("Duplicates by layer: " + ", ".join(f"{name} {n:,}" for name, n in found["duplicates_by_layer"].items()))
    show(f"{counted(found['clusters'], 'cluster')}, {found['large_clusters']:,} large; {alerts}")
    show(f"Configuration version {found['config_version']}, change {found['change']}")
    # Laid out by hand, since importing Rich would add a sixth to this command's time.
    if days := found["partitions"][-10:]:
        show(f"\n{'partition':10}{'documents':>13}{'duplicates':>13}{'rate':>8}")
    for day in days:
        documents, duplicates = day["documents"], day["duplicates"]
        show(f"{day['partition']:10}{documents:13,}{duplicates:13,}{duplicates / documents:8.1%}")


def _verdicts(kept: int, duplicates: int, empty: int) -> str:
    total = kept + duplicates + empty
    share, blank = f" ({duplicates / total:.1%})" if total else "", f", {empty:,} empty" * bool(empty)
    return f"{counted(total, 'document')}: {kept:,} kept, {counted(duplicates, 'duplicate')}{share}{blank}"


def _sentence(status: str, duplicate_of: str | None, related_to: str | None, reason: str | None) -> str:
    link = f" of {duplicate_of}" if duplicate_of else f", related to {related_to}" if related_to else ""
    return status + link + f" ({reason})" * bool(reason)


def _folded(text: str, context: int = 80) -> str:
    return text if len(text) <= 3 * context else f"{text[:context]} … {text[-context:]}"
