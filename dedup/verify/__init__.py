"""The verifier. Layers only propose pairs; here the two texts decide."""

from dedup.verify.evidence import DUPLICATE, EVIDENCE, RELATED, UNRELATED
from dedup.verify.paraphrases import contradicts
from dedup.verify.reason import reasons
from dedup.verify.verifier import compare

__all__ = ["DUPLICATE", "EVIDENCE", "RELATED", "UNRELATED", "compare", "contradicts", "reasons"]
