"""Memory for what is read from end to end in every frame."""

import numpy as np

from risorius.arrays import Floats

_HUGE_PAGE_BYTES = 1 << 21


def on_huge_pages(array: Floats) -> Floats:
    """A copy that starts on a huge page. Megabytes of small pages overflow the processor's TLB.

    numpy asks Linux for huge pages when an allocation reaches 4 MiB; untouched ones cost nothing.
    """
    spare = np.empty(array.nbytes + 2 * _HUGE_PAGE_BYTES, np.uint8)
    start = -spare.ctypes.data % _HUGE_PAGE_BYTES
    copy = spare[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy
