"""datatrove's four MinHash stages, end to end, on English Parquet files.

    python benchmarks/with_datatrove.py FOLDER

It needs an environment of its own: pip install "datatrove[processing,io]" spacy psutil
"""

import os
import sys
import tempfile
from pathlib import Path

from measure import cost_of


def deduplicate(folder: str, work: str) -> None:
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline.dedup import minhash
    from datatrove.pipeline.readers import ParquetReader
    from datatrove.pipeline.writers import ParquetWriter

    cores, reader = os.cpu_count(), ParquetReader(folder, read_metadata=False)
    stages = [
        ([reader, minhash.MinhashDedupSignature(f"{work}/signatures")], cores),
        ([minhash.MinhashDedupBuckets(f"{work}/signatures", f"{work}/buckets")], minhash.MinhashConfig().num_buckets),
        ([minhash.MinhashDedupCluster(f"{work}/buckets", f"{work}/removed")], 1),
        ([reader, minhash.MinhashDedupFilter(f"{work}/removed"), ParquetWriter(f"{work}/kept")], cores),
    ]
    for n, (pipeline, tasks) in enumerate(stages):
        LocalPipelineExecutor(pipeline, tasks, min(tasks, cores), f"{work}/logs/{n}", start_method="fork").run()


if __name__ == "__main__":
    if len(sys.argv) > 2:
        deduplicate(*sys.argv[1:])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            cost = cost_of([sys.executable, __file__, Path(sys.argv[1]).absolute(), scratch])
        print(f"datatrove: {cost.seconds:.1f} s, {cost.megabytes:,.0f} MB")
