"""Everything that Dagster loads."""

from importlib.util import find_spec

import dagster as dg

from pipelines import assets, jobs, semantic, triggers
from pipelines.feed import FEED

_HAS_SEMANTIC = bool(find_spec("sentence_transformers") and find_spec("faiss"))

defs = dg.Definitions(
    assets=[assets.ingest, assets.kept_documents, *[semantic.semantic_matches] * _HAS_SEMANTIC],
    jobs=[jobs.daily, jobs.rollback, jobs.refresh_kept],
    schedules=[triggers.every_day, *[semantic.every_night] * _HAS_SEMANTIC],
    sensors=[triggers.new_files, triggers.store_changes],
    # Nothing passes between steps but the store.
    resources={"feed": FEED, "io_manager": dg.mem_io_manager},
    # A process for each step would cost more than most days' work.
    executor=dg.in_process_executor,
)
