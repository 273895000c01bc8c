"""`dedup config`: the versioned configuration."""

import json
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from dedup.cli.options import AsJson, StorePath, existing, parsed
from dedup.cli.terminal import counted, progress_bar, say, show, show_json, show_table
from dedup.errors import DedupError

if TYPE_CHECKING:
    from dedup.results import Effect, Reconfigured

app = Typer(help="Show, change and roll back a store's configuration.", no_args_is_help=True)

Number = Annotated[int | None, Argument(metavar="[VERSION]", show_default=False)]
Note = Annotated[str, Option(metavar="TEXT", help="Why, for the history.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the effect and change nothing.")]
AcceptRise = Annotated[bool, Option("--accept-rise", help="More duplicates are expected: raise no alert for them.")]
History = Annotated[bool, Option("--history", help="Also judge every stored document again.")]
Since = Annotated[str | None, Option(metavar="DAY", help="Also judge again what is stored from this partition on.")]


@app.command("show")
def show_settings(version: Number = None, store: StorePath = None, as_json: AsJson = False) -> None:
    """List the settings of a version, by default the current one."""
    config = existing(store).config
    found = config.current() if version is None else config.version(version)
    if as_json:
        return show_json({"version": found.version, **found.config.model_dump()})
    show(f"Version {found.version}")
    meanings = found.config.descriptions()
    show_table(["setting", "value", "meaning"], [(k, _short(v), meanings[k]) for k, v in found.config.flat().items()])


@app.command()
def history(store: StorePath = None, as_json: AsJson = False) -> None:
    """List the versions: who changed what, when and why."""
    versions = existing(store).config.history()
    changes = [
        before.config.diff(after.config) for before, after in zip(versions[:1] + versions, versions, strict=False)
    ]
    facts = ("version", "created", "author", "note", "restores", "accept_rise")
    rows = [{name: getattr(v, name) for name in facts} | {"changed": c} for v, c in zip(versions, changes, strict=True)]
    if as_json:
        return show_json(rows)
    cells = [
        (r["version"], f"{r['created']:%Y-%m-%d %H:%M}", r["author"], _changes(r["changed"]), r["note"]) for r in rows
    ]
    show_table(["version", "when (UTC)", "who", "what", "why"], cells)


@app.command()
def diff(
    old: Annotated[int, Argument(metavar="VERSION")],
    new: Number = None,
    store: StorePath = None,
    as_json: AsJson = False,
) -> None:
    """Compare a version with another, by default the current one."""
    config = existing(store).config
    changed = config.version(old).config.diff((config.current() if new is None else config.version(new)).config)
    show_json(changed) if as_json else show(_changes(changed, "\n") or "No setting differs.")


@app.command("set")
def set_settings(
    settings: Annotated[list[str], Argument(metavar="KEY=VALUE...", help="Settings, or preset=recall or precision.")],
    note: Note = "",
    dry_run: DryRun = False,
    accept_rise: AcceptRise = False,
    history: History = False,
    since: Since = None,
    store: StorePath = None,
    as_json: AsJson = False,
) -> None:
    """Add a version with other settings. It applies to what arrives next."""
    change(store, parsed(settings), note, dry_run, accept_rise, "all" if history else since, as_json)


@app.command("import")
def import_settings(
    file: Annotated[Path, Argument(metavar="FILE", help="TOML, as `dedup config export` prints it.")],
    note: Note = "",
    dry_run: DryRun = False,
    accept_rise: AcceptRise = False,
    history: History = False,
    since: Since = None,
    store: StorePath = None,
    as_json: AsJson = False,
) -> None:
    """Add a version with the settings in a file. The others stay."""
    try:
        settings = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise DedupError(
            f"{file}: {error}. Name a UTF-8 TOML file like the one `dedup config export` prints."
        ) from None
    note = note or f"Imported from {file.name}"
    change(store, settings, note, dry_run, accept_rise, "all" if history else since, as_json)


@app.command("export")
def export_settings(version: Number = None, store: StorePath = None) -> None:
    """Print a version as TOML."""
    import tomli_w

    config = existing(store).config
    show(tomli_w.dumps((config.current() if version is None else config.version(version)).config.model_dump()).strip())


@app.command()
def rollback(
    version: Number = None, note: Note = "", dry_run: DryRun = False, store: StorePath = None, as_json: AsJson = False
) -> None:
    """Go back to a version, by default the previous one, and judge again what later ones judged."""
    config = existing(store).config
    with progress_bar("Rolling back") as progress:
        done = (
            config.preview_rollback(version, progress=progress)
            if dry_run
            else config.rollback(version, note=note, progress=progress)
        )
    _report(done, as_json)


@app.command()
def fit(store: StorePath = None, as_json: AsJson = False) -> None:
    """Fit TF-IDF weights to the stored texts, as a new version."""
    with progress_bar("Fitting") as progress:
        done = existing(store).config.fit_weights(progress=progress)
    _report(done, as_json)


def change(
    path: Path | None,
    settings: dict[str, Any],
    note: str,
    dry_run: bool = False,
    accept_rise: bool = False,
    since: str | None = None,
    as_json: bool = False,
) -> None:
    from dedup.api import Store
    from dedup.config import Config
    from dedup.store.folder import Folder

    if not Folder.at(path).exists():
        Config().changed(settings)  # so that a mistyped setting makes no store
    config = Store(path, create=not dry_run).config
    with progress_bar("Applying") as progress:
        if dry_run:
            done: Effect | Reconfigured = config.preview(settings, since=since, progress=progress)
        else:
            done = config.set(settings, note=note, since=since, accept_rise=accept_rise, progress=progress)
    _report(done, as_json)


def _report(done: Effect | Reconfigured, as_json: bool) -> None:
    from dedup.results import Effect

    if as_json:
        return show_json(done)
    effect, would = (done, "would be ") if isinstance(done, Effect) else (done.effect, "")
    if not isinstance(done, Effect):
        say(f"Now at version {done.version}: {_changes(done.changed) or 'no setting changed'}.")
    if effect.judged or would:
        rates = f"{effect.duplicates_before:,} → {effect.duplicates_after:,} duplicates"
        moves = f"{effect.restored:,} {would}restored and {effect.dropped:,} {would}dropped"
        show(f"Of {counted(effect.judged, 'document')} judged again, {moves}: {rates}.")
    if effect.examples:
        names = ["id", "before", "after", "match_id", "reason"]
        show_table(names, [[example[name] for name in names] for example in effect.examples])


def _changes(changed: dict[str, tuple[Any, Any]], between: str = ", ") -> str:
    return between.join(f"{name} {_short(old)} → {_short(new)}" for name, (old, new) in changed.items())


def _short(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 70 else f"{text[:17]}…"
