"""The ring's allreduce beside Open MPI and Gloo, on the test network and on one host."""

import os
import statistics
import sys
import uuid
from collections.abc import Callable, Sequence
from typing import Any

from harness import BUILD, ROOT, Bench, run_json, skip

MIB = 1 << 20
HEADERS = 1514 / 1448  # an Ethernet frame over the TCP payload in it

# Open MPI's names for coll_tuned_allreduce_algorithm, from 1.
ALGORITHMS = ("linear", "reduce, broadcast", "doubling", "ring", "segmented ring", "Rabenseifner")

Launch = Callable[..., Any]


def forced(number: int) -> tuple[object, ...]:
    rules = ("--mca", "coll_tuned_use_dynamic_rules", 1)
    return (*rules, "--mca", "coll_tuned_allreduce_algorithm", number)


def rivals(bench: Bench, launch: Launch, size: int, calls: int) -> dict[str, list[float]]:
    """Each rival's seconds. A short trial picks the best forced algorithm."""

    def open_mpi(flags: Sequence[object], count: int) -> list[float]:
        return list(launch(*flags, BUILD / "bench" / "probe_mpi", size, count))

    trials = {
        n: min(open_mpi(forced(n), max(calls // 5, 1))) for n in range(1, len(ALGORITHMS) + 1)
    }
    best = min(trials, key=trials.__getitem__)
    gloo = (sys.executable, ROOT / "bench" / "gloo_peer.py", bench.scratch / uuid.uuid4().hex)
    return {
        "Open MPI, default": open_mpi((), calls),
        f"Open MPI, best forced: {ALGORITHMS[best - 1]}": open_mpi(forced(best), calls),
        "Open MPI, han": open_mpi(("--mca", "coll_han_priority", 100), calls),
        "Gloo": launch(*gloo, size, calls),
    }


def ring_bench(launch: Launch, *flags: object) -> Any:
    return launch(BUILD / "paceline", "ring", "bench", "--json", *flags)


def on_network(*shape: str) -> Launch:
    return lambda *command: run_json(ROOT / "tools" / "cluster.sh", *shape, "--", *command)


def shape_of(node: Any) -> str:
    """A probed tree's hosts, with each switch as a pair of brackets."""
    if node["kind"] == "host":
        return str(node["name"])
    return f"({' '.join(map(shape_of, node['children']))})"


def networks(bench: Bench) -> None:
    """8 MiB of fp32 on 8 ranks of the test network, with the topology not given."""
    if os.geteuid() != 0:
        skip("the test network needs root")
        return
    # The bound is from the links' set rates: 1 buffer over the uplink, or 1.5 over a host's link.
    racks, flat = HEADERS * 8 * MIB / 12.5e6, HEADERS * 1.5 * 8 * MIB / 50e6
    cases = (
        (("racks",), racks, 1.5),
        (("racks", "--round-robin"), racks, 2),
        (("flat",), flat, None),
        (("flat", "--round-robin"), flat, 2),
    )
    for shape, bound, floor in cases:
        launch = on_network(*shape)
        print(f"  {' '.join(shape)}: the bound is {1e3 * bound:.0f} ms")
        # One launch is so brief that a hypervisor can stall most of it, as it takes back the memory
        # that Gloo's ranks have just freed.
        flags = ("--sizes", "8M", "--no-mpi", "--rounds", bench.rounds)
        results = [ring_bench(launch, *flags) for _ in range(bench.rounds)]
        probes = [result["network"] for result in results]
        print("  the probe found", " or ".join(sorted({shape_of(net["tree"]) for net in probes})))
        launches = [result["rows"][0]["seconds"] for result in results]
        ours = statistics.median(launches)
        bench.show("Paceline (ms)", [1e3 * seconds for seconds in launches], ",.0f")
        others = rivals(bench, launch, 8 * MIB, bench.rounds)
        for name, times in others.items():
            bench.show(f"{name} (ms)", [1e3 * seconds for seconds in times], ",.0f")
        best = min(statistics.median(times) for times in others.values())
        bench.show("over the bound", [ours / bound], ".3f", most=1.1)
        bench.show("speed-up over the best rival", [best / ours], ".2f", least=floor)
        probing = [net["seconds"] for net in probes]
        bench.show("the probe, with every rate (s)", probing, ".1f", most=5)


def one_host(bench: Bench) -> None:
    """Sums of fp32 on two ranks of one host. The ring and MPI's default take turns."""

    def launch(*command: object) -> Any:
        return run_json("mpirun", "-n", 2, *command)

    runs = [ring_bench(launch, "--sizes", "4..64M,100M")["rows"] for _ in range(bench.rounds)]
    for rows in zip(*runs, strict=True):
        size = rows[0]["bytes"]
        ours, copy = (
            statistics.median(row[key] for row in rows) for key in ("seconds", "bound_seconds")
        )
        label = f"{size:,} B in {1e6 * ours:,.2f} us, {ours / copy:.1f} copies: speed-up"
        ratios = [row["mpi_seconds"] / row["seconds"] for row in rows]
        bench.show(label, ratios, ".2f", least=2 if size in (MIB, 100 * MIB) else round(1 / 1.2, 3))
    for size, calls in ((MIB, 500), (100 * MIB, 5)):
        print(f"  {size // MIB} MiB, one launch each")
        bench.show(
            "Paceline (us)",
            [1e6 * ring_bench(launch, "--sizes", size)["rows"][0]["seconds"]],
            ",.0f",
        )
        for name, times in rivals(bench, launch, size, calls).items():
            bench.show(f"{name} (us)", [1e6 * statistics.median(times)], ",.0f")
