// Progress that another thread can watch and cancel, with no code of the caller's on the working thread.

#include "polyvis.h"

bool pv_monitor_report(void *monitor, double done)
{
    // The public header must suit C++, so the fields cannot be _Atomic.
    pv_monitor *shared = monitor;
    __atomic_store(&shared->done, &done, __ATOMIC_RELAXED);
    return !__atomic_load_n(&shared->cancel, __ATOMIC_RELAXED);
}
