"""The analyst's commands: tune thresholds, label pairs and see the alerts."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from dedup.cli import options
from dedup.cli.config import AcceptRise, change
from dedup.cli.options import AsJson, StorePath, existing, parsed
from dedup.cli.terminal import counted, say, show, show_json, show_table
from dedup.errors import DedupError

if TYPE_CHECKING:
    from dedup.review.curves import Point
    from dedup.review.tuning import Tuning

app = Typer()
labels = Typer(help="Sample pairs to review, label them, and import or export the labels.", no_args_is_help=True)
alerts = Typer(help="List and acknowledge the monitor's alerts.", no_args_is_help=True)
app.add_typer(labels, name="labels")
app.add_typer(alerts, name="alerts")

_POINTS = ("best", "recall_first", "precision_first")
# Each step takes one more block, and blocks of under 8 bits hardly narrow a search.
_WIDEST_QUICK_DISTANCE = 7


@app.command()
def tune(
    pairs: Annotated[
        Path | None, Argument(metavar="[PAIRS]", help="Columns text_a, text_b, label. Default: the store's labels.")
    ] = None,
    apply: Annotated[
        str | None,
        Option(metavar="SIGNAL[:POINT]", help="Apply the whole's best, recall-first or precision-first point."),
    ] = None,
    accept_rise: AcceptRise = False,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Write the curves as an HTML page.")] = None,
    scores: Annotated[Path | None, Option(metavar="OUT", help="Write the pairs with their scores.")] = None,
    no_semantic: Annotated[bool, Option("--no-semantic", help="Skip the embeddings, which are slow.")] = False,
    settings: options.Settings = None,
    store: StorePath = None,
    as_json: AsJson = False,
) -> None:
    """Show precision and recall at each threshold, from labelled pairs."""
    from dedup import outputs
    from dedup.config import Config
    from dedup.review import tuning
    from dedup.semantic import embedder
    from dedup.store.folder import Folder

    if plot and plot.suffix.lower() not in (".html", ".htm"):
        raise DedupError(f"{plot}: the plot is a web page. End its name in .html.")
    if scores:
        outputs.check_target(scores, [pairs] if pairs else [])
    own = existing(store) if store or not pairs or Folder.at(store).exists() else None
    config = (own.config.current().config if own else Config()).changed(parsed(settings))
    if not no_semantic and embedder.available() and sys.stderr.isatty():
        say("Embedding the texts. --no-semantic skips this.")
    found = tuning.tune(pairs or existing(store).labels.reviewed(), config, False if no_semantic else None)
    chosen = _chosen(found, apply) if apply else None
    show_json(_plain(found)) if as_json else _show(found)
    if scores:
        outputs.write([found.pairs.to_arrow()], scores)
    if plot:
        from dedup.review.plot import write

        write(found, plot)
        say(f"Wrote {plot}.")
    if chosen:
        note = f"Tuned on {counted(len(found.pairs), 'pair')}: {apply}"
        change(store, parsed(settings) | chosen, note, accept_rise=accept_rise)


@labels.command()
def sample(count: Annotated[int, Argument(metavar="[COUNT]")] = 1000, store: StorePath = None) -> None:
    """Fill the review queue with pairs from across the range of scores."""
    queued = existing(store).labels.sample(count)
    say(f"Queued {counted(queued, 'pair')}. Review them in `dedup dashboard`, or `dedup labels export --queue FILE`.")


@labels.command()
def queue(
    limit: Annotated[int, Option(metavar="N", min=1)] = 20, store: StorePath = None, as_json: AsJson = False
) -> None:
    """List the next pairs to review."""
    own = existing(store).labels
    pairs = own.queue(limit)
    if as_json:
        return show_json(pairs)
    show_table(["id_a", "id_b", "coverage", "reason"], [(p.id_a, p.id_b, f"{p.score:.2f}", p.reason) for p in pairs])
    say("{:,} of {:,} labelled. `dedup labels sample` fills the queue.".format(*own.progress()))


@labels.command("set")
def set_label(
    id_a: Annotated[str, Argument(metavar="ID")],
    id_b: Annotated[str, Argument(metavar="ID")],
    label: Annotated[str, Argument(metavar="LABEL", help="duplicate, different or unsure.")],
    store: StorePath = None,
) -> None:
    """Label two documents. `different` restores the one that was dropped for the other."""
    existing(store).labels.set(id_a, id_b, label)
    say(f"Labelled {id_a} and {id_b} {label}.")


@labels.command()
def undo(store: StorePath = None) -> None:
    """Take back the last label, or the last import."""
    say(f"Took back {counted(existing(store).labels.undo(), 'label')}.")


@labels.command("import")
def import_labels(
    file: Annotated[Path, Argument(metavar="FILE", help="Columns id_a, id_b, label.")], store: StorePath = None
) -> None:
    """Store a file's labels, all or none. Rows without a label are passed over."""
    say(f"Stored {counted(existing(store).labels.load(file), 'label')}.")


@labels.command("export")
def export_labels(
    output: Annotated[Path, Argument(metavar="OUT", help="A .csv, .tsv, .xlsx, .jsonl or .parquet file.")],
    queue: Annotated[bool, Option("--queue", help="Add the pairs that wait for a label.")] = False,
    store: StorePath = None,
) -> None:
    """Write the labelled pairs with their texts and weights."""
    say(f"Wrote {counted(existing(store).labels.export(output, queue), 'pair')} to {output}.")


@alerts.command("list")
def list_alerts(
    everything: Annotated[bool, Option("--all", help="Also those that are acknowledged.")] = False,
    store: StorePath = None,
    as_json: AsJson = False,
) -> None:
    """List the open alerts, oldest first."""
    from dedup.review.alerts import Alerts, plain
    from dedup.store.folder import Folder

    found = [alert for alert in Alerts(Folder.at(store).existing()).all() if everything or not alert.acknowledged]
    if as_json:
        return show_json([plain(alert) for alert in found])
    for alert in found:
        show(f"{alert.id}. {alert.message}" + f" Acknowledged by {alert.acknowledged_by}." * alert.acknowledged)
    if not found:
        say(f"There is no {'' if everything else 'open '}alert.")


@alerts.command()
def acknowledge(ids: Annotated[list[int], Argument(metavar="ID...")], store: StorePath = None) -> None:
    """Mark alerts as seen."""
    from dedup.review.alerts import Alerts
    from dedup.store.folder import Folder

    for id in ids:
        Alerts(Folder.at(store).existing()).acknowledge(id)
        say(f"Acknowledged alert {id}.")


def _chosen(found: Tuning, wanted: str) -> dict[str, Any]:
    name, _, point = wanted.replace("-", "_").partition(":")
    if name not in found.signals or (point or "best") not in _POINTS:
        raise DedupError(
            f"Cannot apply {wanted!r}. Name one of {', '.join(found.signals)}, "
            "and if you like add :best, :recall-first or :precision-first."
        )
    signal = found.signals[name]
    threshold = signal.advised[point or "best"].threshold
    if name == "simhash" and threshold > _WIDEST_QUICK_DISTANCE:
        say(f"A distance of {threshold} makes each look-up read much of the index, which is slow in a large store.")
    return {signal.setting: threshold}


def _plain(found: Tuning) -> dict[str, Any]:
    """With `vars`, since `asdict` takes a second over tens of thousands of points."""
    signals = {
        name: vars(signal)
        | {key: vars(getattr(signal, key)) for key in _POINTS}
        | {key: [vars(point) for point in getattr(signal, key)] for key in ("curve", "whole")}
        for name, signal in found.signals.items()
    }
    return {"pairs": len(found.pairs), "current": found.current, "signals": signals}


def _show(found: Tuning) -> None:
    def figures(point: Point) -> list[str]:
        shares = point.precision, point.recall, point.f1
        intervals = point.precision_interval, point.recall_interval, point.f1_interval
        return [f"{share:.2f} ({low:.2f}-{high:.2f})" for share, (low, high) in zip(shares, intervals, strict=True)]

    show("The configuration as it stands: precision {}, recall {}, F1 {}".format(*figures(found.current)))
    for name, signal in found.signals.items():
        show(f"\n{name}: {signal.setting} is {signal.current:g}")
        table = [
            [scope, key.replace("_", "-"), f"{points[key].threshold:g}", *figures(points[key])]
            for scope, points in (("alone", vars(signal)), ("whole", signal.advised))
            for key in _POINTS
        ]
        show_table(["curve", "point", "value", "precision", "recall", "F1"], table)
    show(
        "\nalone: that score decides by itself. whole: what you get with all layers and guards, and what --apply takes."
    )
    show(f"Intervals are at 95%. Recall is relative to these {counted(len(found.pairs), 'pair')}.")
