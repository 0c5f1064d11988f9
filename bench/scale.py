"""The TGN on generated graphs of Twitter's size and beyond, timed from the middle of their logs."""

import json
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from harness import BUILD, Bench, skip

# The graph of the IPU's figures. PACELINE_SCALE shrinks every graph here, for a small machine.
SHARE = float(os.environ.get("PACELINE_SCALE", 1))
NODES, EVENTS = 15_500_000, 261_000_000
GIB = 2**30
STEPS = {10: 400, 200: 30}  # in a round, by batch

# Holds on to memory until its input closes. If memory runs out, the kernel ends it first.
BALLOON = """
import mmap, pathlib, sys
pathlib.Path("/proc/self/oom_score_adj").write_text("1000")
held = []
for line in sys.stdin:
    held.append(mmap.mmap(-1, int(line), mmap.MAP_PRIVATE))
    held[-1].madvise(mmap.MADV_HUGEPAGE)
    for place in range(0, int(line), mmap.PAGESIZE):
        held[-1][place] = 1
    print(flush=True)
"""


def available() -> int:
    lines = Path("/proc/meminfo").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("MemAvailable:")) * 1024


@contextmanager
def talking(*command: object, **options: Any) -> Iterator["subprocess.Popen[str]"]:
    words = [str(word) for word in command]
    pipe = subprocess.PIPE
    with subprocess.Popen(words, stdin=pipe, stdout=pipe, text=True, bufsize=1, **options) as child:
        yield child


def ask(child: "subprocess.Popen[str]", line: str = "") -> str:
    assert child.stdin and child.stdout
    child.stdin.write(line)
    return str(child.stdout.readline() or sys.exit(f"{child.args!s} failed"))


class Graph:
    """A probe that waits in the middle of a generated log, which never touches the disk."""

    def __init__(self, stack: ExitStack, share: float, lead: int, *folder: Path) -> None:
        size = ["--nodes", str(round(NODES * share)), "--events", str(round(EVENTS * share))]
        command = [str(BUILD / "paceline"), "data", "generate", "events", "--quiet", *size]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
            assert writer.stdout
            log = writer.stdout.fileno()
            probe = BUILD / "bench" / "probe_scale"
            self.probe = stack.enter_context(
                talking(probe, f"/dev/fd/{log}", lead, *folder, pass_fds=[log])
            )
            self.size = json.loads(ask(self.probe))
        self.rounds: dict[int, list[Any]] = {batch: [] for batch in STEPS}

    def train(self, batch: int, steps: int) -> None:
        self.rounds[batch].append(json.loads(ask(self.probe, f"{batch} {steps}\n")))

    def rates(self, batch: int) -> list[float]:
        """The first round is a warm-up."""
        return [done["rate"] for done in self.rounds[batch][1:]]

    def show(self, bench: Bench, name: str) -> None:
        size = self.size
        print(
            f"  {name}: {size['nodes']:,} nodes, {size['events']:,} GENERATED events, "
            f"{size['bytes'] / GIB:.2f} GiB; {size['touched']:,} nodes touched so far"
        )
        for batch, rounds in self.rounds.items():
            nodes = statistics.mean(done["step_nodes"] for done in rounds)
            label = f"  batch {batch}, {nodes:,.0f} nodes a step (events/s)"
            bench.show(label, self.rates(batch), ",.0f")


def lead_of(bench: Bench, steps: dict[int, int]) -> int:
    """So that the rounds lie evenly round the middle."""
    return (bench.rounds + 1) * sum(batch * count for batch, count in steps.items()) // 2


def take_turns(bench: Bench, graphs: Sequence[Graph], steps: dict[int, int]) -> None:
    for _ in range(bench.rounds + 1):
        for batch, count in steps.items():
            for graph in graphs:
                graph.train(batch, count)


def ratios(graph: Graph, other: Graph, batch: int) -> list[float]:
    return [a / b for a, b in zip(graph.rates(batch), other.rates(batch), strict=True)]


def scale(bench: Bench) -> None:
    """Training on 15.5 M nodes in memory, beside a tenth and a thousandth of that."""
    if available() < 18 * GIB * SHARE:
        skip("this needs 18 GiB of free memory; PACELINE_SCALE=0.1 needs a tenth")
        return
    with ExitStack() as stack:
        shares = {"the whole": SHARE, "a tenth": SHARE / 10, "a thousandth": 1e-3}
        graphs = [Graph(stack, share, lead_of(bench, STEPS)) for share in shares.values()]
        take_turns(bench, graphs, STEPS)
    for graph, name in zip(graphs, shares, strict=True):
        graph.show(bench, name)
    whole, tenth, small = graphs
    peak = whole.rounds[200][-1]["peak_bytes"] / GIB
    bench.show("peak memory of the whole (GiB)", [peak], ".1f", most=20)
    for batch in STEPS:
        label = f"batch {batch}: the whole over"
        bench.show(f"{label} a thousandth", ratios(whole, small, batch), ".2f", least=0.7)
        bench.show(f"{label} a tenth", ratios(whole, tenth, batch), ".2f", least=0.85, most=1.15)


def state_dir(bench: Bench) -> None:
    """Training from files while all memory but a quarter of the state's size is taken."""
    share, steps = 0.3 * SHARE, {10: 200, 200: 10}
    lead = lead_of(bench, steps)
    with ExitStack() as stack:
        in_memory = Graph(stack, share, lead)
        take_turns(bench, [in_memory], steps)
    with ExitStack() as stack:
        capped = Graph(stack, share, lead, bench.scratch)
        os.sync()
        balloon, cap = (
            stack.enter_context(talking(sys.executable, "-c", BALLOON)),
            capped.size["bytes"] // 4,
        )
        while (excess := available() - cap) > cap / 50:
            ask(balloon, f"{min(excess, GIB)}\n")
        print(f"  {available() / GIB:.2f} GiB are left, for all processes and the file cache")
        take_turns(bench, [capped], steps)
    in_memory.show(bench, "in memory")
    capped.show(bench, "in files")
    for batch in steps:
        bench.show(f"batch {batch}: times as slow", ratios(in_memory, capped, batch), ".1f")
    weights = [[done["weights"] for done in g.rounds[200]] for g in (in_memory, capped)]
    bench.show("the weights are the same", [weights[0] == weights[1]], "d", least=1)


def largest(bench: Bench) -> None:
    """The largest graph of that mean degree, up to 155 M nodes, that leaves 12 GiB of the disk."""
    on_disk, in_memory = 15.5 * GIB, 5.5 * GIB  # of the whole: in files, and while the probe skips
    room = shutil.disk_usage(bench.scratch).free - 12 * GIB
    share, steps = (
        min(room / on_disk, 0.7 * available() / in_memory, 10) * SHARE,
        {10: 200, 200: 10},
    )
    if share <= 0:
        skip("the disk is too full")
        return
    with ExitStack() as stack:
        graph = Graph(stack, share, lead_of(bench, steps), bench.scratch)
        os.sync()
        take_turns(bench, [graph], steps)
    graph.show(bench, f"in files, with {available() / GIB:.0f} GiB of memory")
