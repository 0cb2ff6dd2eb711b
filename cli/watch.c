#include "watch.h"

#include "base/memory.h"
#include "base/parallel.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };
static const double BAR_DELAY = 0.3, BAR_INTERVAL = 0.1; // seconds; a quick job shows no bar
static const int STOP_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};

// A signal handler has no other way to speak.
static atomic_int caught_signal; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

static void note_signal(int number)
{
    atomic_store(&caught_signal, number);
}

// Signals that the parent ignores, as nohup does, stay ignored. Without SA_RESTART, a wait on a pipe is interrupted.
static void handle_stop_signals(void (*handler)(int))
{
    for (size_t i = 0; i < PV_LENGTH(STOP_SIGNALS); i++) {
        struct sigaction action;
        if (sigaction(STOP_SIGNALS[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaction(STOP_SIGNALS[i], &(struct sigaction){.sa_handler = handler}, NULL);
        }
    }
}

static void draw_bar(double done, double elapsed)
{
    fputs("\r[", stderr);
    for (int i = 0; i < BAR_WIDTH; i++) {
        fputc(i < (int)(done * BAR_WIDTH) ? '#' : '.', stderr);
    }
    fprintf(stderr, "] %3d%%  %.0f s\033[K", (int)(100 * done), elapsed);
    fflush(stderr);
}

static bool report(void *context, double done)
{
    progress_bar *bar = context;
    double now = pv_seconds();
    if (bar->wanted && now >= bar->next_draw) {
        draw_bar(done, now - bar->start);
        bar->drawn = true;
        bar->next_draw = now + BAR_INTERVAL;
    }
    return atomic_load(&caught_signal) == 0;
}

pv_progress begin_watch(progress_bar *bar, bool quiet)
{
    double now = pv_seconds();
    *bar = (progress_bar){.wanted = !quiet && isatty(STDERR_FILENO), .start = now, .next_draw = now + BAR_DELAY};
    handle_stop_signals(note_signal);
    // A closed pipe or a limit on file size becomes a failed write, which is cleaned up and reported.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return (pv_progress){report, bar};
}

void end_watch(const progress_bar *bar)
{
    if (bar->drawn) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
    handle_stop_signals(SIG_DFL);
    if (atomic_load(&caught_signal)) {
        raise(atomic_load(&caught_signal));
    }
}
