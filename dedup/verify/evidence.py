"""What the comparison of a new text with a keeper finds."""

import numpy as np

UNRELATED, RELATED, DUPLICATE = range(3)

# Why a guard objects. Where several do, the reason names the one that comes first here.
NO_OBJECTION, FIGURE, NEGATED, REVERSED, OTHER_UNIT, OTHER_NAME, OTHER_TERM, REORDERED, PASSAGE, REWORDED = range(10)

EVIDENCE = np.dtype(
    [
        ("coverage", "f4"),
        ("outcome", "u1"),
        ("objection", "u1"),
        ("excerpt", "?"),
        # The bytes of each text that the objection is about.
        ("kept_from", "i4"),
        ("kept_to", "i4"),
        ("new_from", "i4"),
        ("new_to", "i4"),
    ],
    align=True,
)
