"""Settings for a whole process. Our commands make them; a library must not."""

import gc


def collect_garbage_rarely() -> None:
    """A batch makes many objects and no cycles, so frequent collections would find nothing."""
    gc.set_threshold(300_000, 20, 20)
