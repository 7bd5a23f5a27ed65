"""Keeping freed memory for the next frame. A library may not do this to its host's process."""

import ctypes
import platform

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD = -1, -2, -3  # glibc's names for `mallopt`


def keep_freed_memory() -> None:
    """glibc hands a thread's large arrays back at once, and faulting them in costs a fifth."""
    if platform.libc_ver()[0] == "glibc":
        for setting, megabytes in (_TRIM_THRESHOLD, 128), (_TOP_PAD, 64), (_MMAP_THRESHOLD, 32):
            ctypes.CDLL(None).mallopt(setting, megabytes << 20)
