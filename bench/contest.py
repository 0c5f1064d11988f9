"""A training command beside its PyTorch peer, in whichever of the peer's forms is the fastest."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, peer, probe, run_json, skip


def precisions() -> list[str]:
    """Those that can be measured here."""
    if "avx512_bf16" in Path("/proc/cpuinfo").read_text():
        return ["fp32", "bf16"]
    skip("bf16, which this processor lacks")
    return ["fp32"]


@dataclass
class Outcome:
    speeds: list[float]
    ratios: list[float]
    ceilings: list[float]

    def show_against_ceiling(self, bench: Bench, operations: int, speed_up: float) -> None:
        """The bound is `speed_up`, or at 65% of the ceiling and more, to be ahead."""
        ceiling = max(self.ceilings)  # a disturbed round is no ceiling
        shares = [speed * operations / 1e9 / ceiling for speed in self.speeds]
        bench.show("matrix ceiling (GFLOP/s)", self.ceilings, ".0f")
        bench.show("Paceline's share of its best", shares, ".0%")
        least = 1 if statistics.median(shares) >= 0.65 else speed_up
        bench.show("speed-up", self.ratios, ".2f", least=least)


def contest(
    bench: Bench,
    command: Sequence[object],
    rival: Sequence[object],
    forms: Mapping[str, Sequence[str]],
    most_memory: float,
) -> Outcome:
    """`rival` is a peer's script with its flags. A trial of each form comes before the rounds."""
    script, flags = str(rival[0]), rival[1:]
    trials = {name: peer(script, *flags, *form) for name, form in forms.items()}
    for name, trial in trials.items():
        bench.show(
            f"the peer, {name}, in a trial (samples/s)", [trial["samples_per_second"]], ".2f"
        )
    best = max(trials, key=lambda name: trials[name]["samples_per_second"])
    untuned = peer(script, *flags, *forms[best], tuned=False)
    label = f"the peer, {best}, as installed (samples/s)"
    bench.show(label, [untuned["samples_per_second"]], ".2f")
    ours, theirs, ceilings = [], [], []
    for _ in range(bench.rounds):
        ours.append(run_json(*command))
        theirs.append(peer(script, *flags, *forms[best]))
        ceilings.append(max(probe("kernels", "ceiling", ours[0]["settings"]["precision"]).values()))
    speeds = [[run["samples_per_second"] for run in runs] for runs in (ours, theirs)]
    bench.show("Paceline (samples/s)", speeds[0], ".2f")
    bench.show(f"the peer, {best} (samples/s)", speeds[1], ".2f")
    our_peak = max(run["peak_bytes"] for run in ours)
    their_peak = min(run["peak_bytes"] for run in (*theirs, *trials.values(), untuned))
    label = f"peak memory, {our_peak / 2**30:.2f} of {their_peak / 2**30:.2f} GiB"
    bench.show(label, [our_peak / their_peak], ".0%", most=most_memory)
    return Outcome(speeds[0], [a / b for a, b in zip(*speeds, strict=True)], ceilings)
