"""Times every feature through C, Python and the command, beside its peer, and lists the worst results.

    make bench [DATA=FOLDER] [ONLY=PATTERN] [BENCH_FLAGS=--alone]

Times are in milliseconds, on one thread. A ratio is the peer's time over polyvis's. Memory is the peak above what was
resident before. Each case runs in a process of its own, with a cap on its time and memory.
"""

from __future__ import annotations

import argparse
import math
import multiprocessing
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import geometric_mean

import drawings
import inputs
import pictures
import polyvis as pv
import queries
import regions
from timing import BUILD, LARGE_SECONDS, MOST_OVERHEAD, Case, Outcome, measure, overheads

MOST_SECONDS = 120
MOST_BYTES = 8 << 30
GROWTH_SLACK = 1.25  # for noise, and for a larger input's falling out of the caches
WORST_SHOWN = 12


def run_in_child(case: Case, with_peers: bool, pipe: Connection) -> None:
    signal.alarm(MOST_SECONDS)
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    os.environ.update(case.environment)
    pipe.send(measure(case.prepare(), with_peers))


def run_case(case: Case, with_peers: bool) -> Outcome | None:
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=run_in_child, args=(case, with_peers, sender))
    child.start()
    child.join()
    return receiver.recv() if child.exitcode == 0 else None


def row(outcome: Outcome) -> str:
    timings = outcome.timings
    times = (f"{1e3 * timings[name].seconds:.3f}" if name in timings else "" for name in ("C", "Python", "command"))
    text = "".join(f"{each:>10}" for each in times) + f"{timings['C'].peak_bytes / 1e6:7.0f}"
    text += f"{outcome.gain:6.2f}" if outcome.gain else " " * 6
    for peer, ratio in outcome.ratios.items():
        text += f"{ratio:7.1f} {peer} ({1e3 * timings[peer].seconds:.3f}, {timings[peer].peak_bytes / 1e6:.0f} MB)"
    return f"{text} {outcome.remark}".rstrip()


def growths(outcomes: dict[Case, Outcome]) -> Iterator[str]:
    """Of each case over the one a tenth its size."""
    by_size = {}
    for case, outcome in outcomes.items():
        ours = (timing for name, timing in outcome.timings.items() if name in ("C", "Python"))
        by_size[case[:3]] = min(ours, key=lambda timing: timing.seconds)  # the same work, so the less disturbed
    for (feature, name, size), small in by_size.items():
        large = by_size.get((feature, name, 10 * size))
        if size and large and large.seconds > LARGE_SECONDS:
            allowed = GROWTH_SLACK * 10 * math.log(10 * size) / math.log(size)
            slower, larger = large.seconds / small.seconds, large.peak_bytes / max(small.peak_bytes, 4 << 20)
            if max(slower, larger) > allowed:
                yield f"{feature}: {name} {10 * size}: {slower:.1f} times the time and {larger:.1f} times the memory"


def means(outcomes: dict[Case, Outcome]) -> Iterator[str]:
    groups = defaultdict(list)
    for case, outcome in outcomes.items():
        for rival, ratio in [*outcome.ratios.items(), ("two threads", outcome.gain)]:
            if ratio:
                groups[f"{case.feature}, {rival}"].append(ratio)
    for name, ratios in groups.items():
        yield f"{name}: {geometric_mean(ratios):.2f} over {len(ratios)}, from {min(ratios):.2f} to {max(ratios):.2f}"


def summarize(outcomes: dict[Case, Outcome], other_ratios: list[tuple[float, str]], failures: list[str]) -> None:
    ratios = [(ratio, f"{case}, {peer}") for case, each in outcomes.items() for peer, ratio in each.ratios.items()]
    costs = [
        (cost, f"{case}, {face}") for case, each in outcomes.items() for face, cost in overheads(each.timings).items()
    ]
    lists = {
        "Geometric means": list(means(outcomes)),
        "The worst ratios": [f"{ratio:5.2f}  {name}" for ratio, name in sorted(ratios + other_ratios)[:WORST_SHOWN]],
        f"Interfaces that add over {MOST_OVERHEAD:.0%} to a large call": [
            f"{cost:+5.0%}  {name}" for cost, name in sorted(costs, reverse=True)
        ],
        "Growth beyond n log n, at ten times the size": list(growths(outcomes)),
        "Failures": failures,
    }
    for title, lines in lists.items():
        print(f"\n{title}", *(lines or ["none"]), sep="\n  ")


def other_races() -> dict[str, list[object]]:
    """Programs that print their own tables, and end with lines of "NAME geometric mean X, worst Y"."""
    rays = BUILD / "bench/rays/bench_rays"
    made_up = ["terrain:1000", "terrain:100000", "terrain:1000000", "soup:100000", "star:2000"]
    usual = inputs.real("meshes/bunny.*", "meshes/sponza.*") or ["terrain:100000"]
    small = ["terrain:8", "terrain:50", "terrain:200", *inputs.real("ngon/*.o[bf][jf]", "ngon/*/*.obj")]
    races = {
        "embree: small and n-gons": [rays, "--side=256", *small],
        "embree: batches of 4": [rays, "--side=256", "--batch=4", "--sets=bounce,sky,random,random-any", *usual],
        "embree: ten million": [rays, "terrain:10000000"],
        "embree: odd": [rays, "--side=256", "--sets=every", *made_up, *inputs.real("city/delft.*")],
        "embree: avx2": ["env", "POLYVIS_ISA=avx2", rays, "--side=512", *(inputs.real_meshes() or usual)],
    }
    if inputs.real_meshes():
        races["embree: meshes"] = [rays, *inputs.real_meshes()]
        races["embree: its best tree"] = [rays, "--high", "--side=512", *inputs.real_meshes()]
        races["files"] = [sys.executable, Path(__file__).with_name("files.py"), BUILD, inputs.DATA]
    return races


def run_race(name: str, command: list[object], ratios: list[tuple[float, str]]) -> bool:
    print(f"\n{name}", flush=True)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout:
            print(line, end="", flush=True)
            if found := re.match(r"(.*?):? +geometric mean [\d.]+, worst ([\d.]+)", line):
                ratios.append((float(found[2]), f"{name}, {found[1]}"))
    return process.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the cases' names")
    parser.add_argument("--list", action="store_true", help="only name the cases")
    parser.add_argument("--alone", action="store_true", help="leave the peers out, as for profiling")
    arguments = parser.parse_args()
    pattern, has_avx2 = re.compile(arguments.pattern), pv.isa() in ("avx2", "avx512")

    def chosen(name: str) -> bool:
        return bool(pattern.search(name)) and (has_avx2 or "avx2" not in name)

    cases = [case for part in (queries, pictures, drawings, regions) for case in part.cases() if chosen(str(case))]
    races = {name: command for name, command in other_races().items() if chosen(name) and not arguments.alone}
    if not cases and not races:
        parser.error("no case has such a name; --list names them all")
    if arguments.list:
        print(*cases, *races, sep="\n")
        return
    if not inputs.DATA:
        print("There is no DATA, so only made-up inputs are timed.")
    outcomes, other_ratios, failures, start = {}, [], [], time.perf_counter()
    print(f"{'':62}{'C':>10}{'Python':>10}{'command':>10}{'MB':>7}{'2 thr':>6}{'ratio':>7} peer", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)  # inputs and outputs are made here
        for case in cases:
            if outcome := run_case(case, not arguments.alone):
                outcomes[case] = outcome
            else:
                failures.append(str(case))
            print(f"{case!s:62}{row(outcome) if outcome else 'failed, or ran out of time or memory'}", flush=True)
        failures += [name for name, command in races.items() if not run_race(name, command, other_ratios)]
    summarize(outcomes, other_ratios, failures)
    print(f"\nThis took {time.perf_counter() - start:.0f} s.")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
