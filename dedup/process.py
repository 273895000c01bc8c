"""Settings for a whole process, which only programs make: the library leaves its host alone."""

import atexit
import gc


def collect_less() -> None:
    """Imports leave many objects and little garbage. Searching them for cycles is a fifth of a short run's time."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
