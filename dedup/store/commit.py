"""A draft becomes the store: the statements of the one transaction that records it."""

from collections.abc import Callable

from dedup.sources.values import table_of
from dedup.store.catalog import Connection, value
from dedup.store.draft import Draft
from dedup.store.spool import Spool
from dedup.store.versions import now


def record(connection: Connection, draft: Draft, kind: str) -> int:
    """Returns the number of the change."""
    change: int = value(connection, "SELECT coalesce(max(change), 0) + 1 FROM changes")

    def run(sql: str, **spools: Spool) -> None:
        if all(spool.count for spool in spools.values()):
            for name, spool in spools.items():
                connection.register(name, _Stream(spool))
            connection.execute(sql.format(change=change, version=draft.state.version))

    run(f"INSERT INTO changes VALUES ({change}, '{now()}', '{kind}')")
    _name_files(connection, draft)
    run("CREATE TEMP TABLE ended (number UINTEGER, until UINTEGER, gone BOOLEAN)")
    run("INSERT INTO ended FROM spool", spool=draft.ended)
    if draft.void:
        _withdraw(run, *draft.void)
    run(_ADD_VERDICTS, spool=draft.verdicts)
    if draft.reindexed:
        run("TRUNCATE fingerprints")
    run(_ADD_FINGERPRINTS, spool=draft.fingerprints)
    if draft.ended.count:
        run(_END_VERDICTS)
    run(_EDIT_VERDICTS, spool=draft.edits)
    run(_COUNT)
    return change


class _Stream:
    """DuckDB reads any object with this method, and for pyarrow's own it would import pandas."""

    def __init__(self, spool: Spool) -> None:
        self.spool = spool

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.spool.read().__arrow_c_stream__()


def _name_files(connection: Connection, draft: Draft) -> None:
    before, after = set(draft.start.files), set(draft.state.files)
    if draft.reindexed:  # a damaged index was never loaded, so its files are not in `before`
        connection.execute("DELETE FROM files WHERE part != 'log'")
    if gone := [file.name for file in before - after]:
        connection.execute("DELETE FROM files WHERE name IN (SELECT unnest(string_split(?, ' ')))", [" ".join(gone)])
    if new := sorted(after - before):
        spool = Spool(draft.files.scratch())
        spool.add(
            **dict(zip(new[0]._fields, table_of([file._asdict() for file in new]).to_batches()[0].columns, strict=True))
        )
        connection.register("spool", _Stream(spool))
        connection.execute("INSERT INTO files FROM spool")


def _withdraw(run: Callable[[str], None], start: int, stop: int) -> None:
    """Retire the verdicts of a range of entries, and bring back those that only these entries had ended."""
    run(f"""
        INSERT INTO voids VALUES ({start}, {stop});
        UPDATE verdicts SET retired = {{change}} WHERE number >= {start} AND retired IS NULL;
        INSERT INTO verdicts
        SELECT * REPLACE ({{change}} AS born, NULL AS retired) FROM verdicts
        WHERE number IN (SELECT number FROM tombstones WHERE number < {start} AND until >= {start})
            AND number NOT IN (SELECT number FROM ended)
        QUALIFY row_number() OVER (PARTITION BY number ORDER BY rowid DESC) = 1;
        DELETE FROM tombstones WHERE until >= {start};
    """)


_ADD_VERDICTS = "INSERT INTO verdicts SELECT *, {version}, {change}, NULL FROM spool"

_ADD_FINGERPRINTS = """
    INSERT INTO fingerprints
    SELECT origin, (exact_high::UHUGEINT << 64) | exact::UHUGEINT, simhash, simhash_high FROM spool
"""

# A link to a text that is gone would dangle, and its reason may quote that text.
_END_VERDICTS = """
    INSERT INTO tombstones SELECT number, until FROM ended;
    UPDATE verdicts SET retired = {change} WHERE retired IS NULL AND number IN (SELECT number FROM ended);
    UPDATE verdicts SET match = NULL, match_id = NULL, layer = NULL, score = NULL, reason = NULL
    WHERE retired IS NULL AND status = 'kept' AND match IN (SELECT number FROM ended WHERE gone);
    CREATE TEMP TABLE gone AS
    SELECT origin FROM verdicts WHERE retired = {change} AND number IN (SELECT number FROM ended WHERE gone);
    DELETE FROM links WHERE origin IN (FROM gone) OR match_origin IN (FROM gone);
"""

_EDIT_VERDICTS = """
    CREATE TEMP TABLE edited AS
    SELECT v.* REPLACE (e.fields AS fields, {change} AS born)
    FROM verdicts v JOIN (SELECT number, arg_max(fields, edit) AS fields FROM spool GROUP BY number) e USING (number)
    WHERE v.retired IS NULL;
    UPDATE verdicts SET retired = {change} WHERE retired IS NULL AND number IN (SELECT number FROM edited);
    INSERT INTO verdicts FROM edited;
"""

# Statistics move by what this change added and retired, so their cost does not grow with the history.
_COUNT = """
    CREATE TEMP VIEW moved AS
    SELECT *, 1 AS sign FROM verdicts WHERE born = {change}
    UNION ALL SELECT *, -1 FROM verdicts WHERE retired = {change};

    CREATE TEMP TABLE recounted AS
    SELECT partition, version, status, CASE WHEN status = 'duplicate' THEN layer END AS layer,
        sum(sign) AS documents, sum(sign * bytes::BIGINT) AS bytes
    FROM moved GROUP BY ALL;
    MERGE INTO counts c USING recounted r
    ON (c.partition, c.version, c.status) = (r.partition, r.version, r.status) AND c.layer IS NOT DISTINCT FROM r.layer
    WHEN MATCHED AND c.documents + r.documents = 0 THEN DELETE
    WHEN MATCHED THEN UPDATE SET documents = c.documents + r.documents, bytes = c.bytes + r.bytes
    WHEN NOT MATCHED AND r.documents > 0 THEN INSERT;

    MERGE INTO clusters c
    USING (
        SELECT match, any_value(match_id) AS id, sum(sign) AS added FROM moved WHERE status = 'duplicate' GROUP BY match
    ) m ON c.keeper = m.match
    WHEN MATCHED AND c.size + m.added = 1 THEN DELETE
    WHEN MATCHED THEN UPDATE SET size = c.size + m.added
    WHEN NOT MATCHED AND m.added > 0 THEN INSERT VALUES (m.match, m.id, 1 + m.added);
"""
