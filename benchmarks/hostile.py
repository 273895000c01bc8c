"""Inputs that make naive code quadratic, each at a quarter of its size and whole.

python benchmarks/hostile.py
"""

import random
import sys
import tempfile
from pathlib import Path

import polars as pl
from measure import cost_of

CHANCE = random.Random(1)
WORDS = ["".join(CHANCE.choices("abcdefghijklmnopqrstuvwxyz", k=CHANCE.randint(2, 9))) for _ in range(20_000)]


def prose(words: int) -> str:
    return " ".join(CHANCE.choices(WORDS, k=words))


def with_near_copy(text: str) -> list[str]:
    return [text, f"{text[: len(text) // 2]} edited {text[len(text) // 2 :]}"]


HEAD, FOOT = prose(60), prose(60)
CASES = {
    "10 MB document and a near copy": lambda share: with_near_copy(prose(int(1_540_000 * share))),
    "one token a million times, and a near copy": lambda share: with_near_copy("spam " * int(1_000_000 * share)),
    "200,000 identical": lambda share: [HEAD + FOOT] * int(200_000 * share),
    "200,000 near copies": lambda share: [f"{HEAD} {prose(1)} {FOOT}" for _ in range(int(200_000 * share))],
    "200,000 bodies in one template": lambda share: [
        f"{HEAD}. {prose(20)}. {FOOT}" for _ in range(int(200_000 * share))
    ],
    "200,000 figures in one template": lambda share: [f"{HEAD} {n} {FOOT}" for n in range(int(200_000 * share))],
}


def main() -> None:
    for name, make in CASES.items():
        for share in 0.25, 1:
            with tempfile.TemporaryDirectory() as folder:
                pl.DataFrame({"text": make(share)}).write_parquet(source := Path(folder, "in.parquet"))
                cost = cost_of([sys.executable, "-m", "dedup", "ingest", "--store", Path(folder, "store"), source])
            print(f"{name} × {share}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
