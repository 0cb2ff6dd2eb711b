#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum { MAX_THREADS = 256 };

static long usable_cores(void)
{
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return CPU_COUNT(&allowed);
    }
#endif
    return sysconf(_SC_NPROCESSORS_ONLN);
}

int pv_thread_count(int requested, size_t job_count)
{
    if (job_count <= 1) {
        return 1;
    }
    long threads = requested > 0 ? requested : usable_cores();
    size_t most = job_count < MAX_THREADS ? job_count : MAX_THREADS;
    return threads < 1 ? 1 : (int)((size_t)threads < most ? (size_t)threads : most);
}

typedef struct {
    pthread_t thread;
    void (*work)(void *context, int worker);
    void *context;
    int index;
} worker_thread;

static void *start_worker(void *argument)
{
    worker_thread *worker = argument;
    worker->work(worker->context, worker->index);
    return NULL;
}

void pv_run_workers(int threads, void (*work)(void *context, int worker), void *context)
{
    worker_thread workers[MAX_THREADS];
    int started = 1;
    for (; started < threads && started < MAX_THREADS; started++) {
        workers[started] = (worker_thread){.work = work, .context = context, .index = started};
        if (pthread_create(&workers[started].thread, NULL, start_worker, &workers[started]) != 0) {
            break;
        }
    }
    work(context, 0);
    for (int i = 1; i < started; i++) {
        pthread_join(workers[i].thread, NULL);
    }
}

typedef struct {
    bool (*job)(void *context, size_t index, int worker);
    void *context;
    size_t job_count;
    atomic_size_t next;
    atomic_bool stopped;
} job_supply;

static void take_jobs(void *context, int worker)
{
    job_supply *supply = context;
    while (!atomic_load(&supply->stopped)) {
        size_t index = atomic_fetch_add(&supply->next, 1);
        if (index >= supply->job_count) {
            return;
        }
        if (!supply->job(supply->context, index, worker)) {
            atomic_store(&supply->stopped, true);
        }
    }
}

bool pv_parallel_for(int threads, size_t job_count, bool (*job)(void *context, size_t index, int worker), void *context)
{
    job_supply supply = {.job = job, .context = context, .job_count = job_count};
    pv_run_workers(pv_thread_count(threads, job_count), take_jobs, &supply);
    return !atomic_load(&supply.stopped);
}

double pv_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
