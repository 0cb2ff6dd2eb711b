"""Long calls that Ctrl-C can stop.

Python handles a signal only when the main thread runs Python, and ctypes swallows what a callback raises. So a long
call runs on a thread of its own, which never needs the GIL meanwhile, and the caller waits where it can be interrupted.
"""

from __future__ import annotations

import ctypes
import threading
from typing import Any, Callable, Optional, TypeVar

from . import _header as c
from ._library import Error, lib

Result = TypeVar("Result")
Progress = Optional[Callable[[float], object]]

_REPORT = ctypes.cast(lib.pv_monitor_report, ctypes.c_void_p)
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.2


def wait_for(
    work: Callable[[], Result],
    options: ctypes.Structure | None = None,
    progress: Progress = None,
    *,
    brief: bool = False,
    writes: bool = False,
) -> Result:
    """Runs `work`, which is cancelled through `options.progress` if the wait raises.

    Loading and building cannot be cancelled. They are left to end by themselves, so `work` must hold on to all the
    memory that it uses. Work that `writes` is always waited for, so that it can remove its temporary files.
    """
    if progress is None:
        if brief or threading.current_thread() is not threading.main_thread():
            return work()
    elif not callable(progress):
        raise Error(f"progress must be a function, not {progress!r}")
    monitor = c.pv_monitor()
    outcome: dict[str, Any] = {}
    running = threading.Lock()

    def run() -> None:
        try:
            if options is not None:
                options.progress = c.pv_progress(_REPORT, ctypes.addressof(monitor))
            outcome["result"] = work()
        except BaseException as error:
            outcome["error"] = error
        running.release()

    running.acquire()
    try:
        threading.Thread(target=run, name="polyvis", daemon=True).start()
        while not running.acquire(timeout=_POLL_SECONDS):
            if progress:
                progress(monitor.done)
    except BaseException:
        monitor.cancel = True
        if not outcome:
            running.acquire(timeout=60 if writes else _GRACE_SECONDS)
        raise
    if "error" in outcome:
        raise outcome.pop("error")
    if progress:
        progress(1.0)
    result: Result = outcome["result"]
    return result
