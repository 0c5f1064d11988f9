"""The ring's own code on hundreds of ranks, in SimGrid's simulation of a network."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from harness import BUILD, Bench, run_json

# Links share their rate fairly among the messages on them, and processors take no time.
SETTINGS = (
    "smpi/coll-selector:ompi",
    "smpi/simulate-computation:no",
    "smpi/privatization:no",
    "smpi/test:0",
    "smpi/iprobe:0",
    "network/model:CM02",
    "network/crosstraffic:no",
    "network/TCP-gamma:0",
    "contexts/stack-size:512",
)


@dataclass
class Cluster:
    racks: int
    hosts: int = 16
    slots: int = 4
    link: str = "10Gbps"
    uplink: str = "40Gbps"

    def platform(self) -> str:
        def link(name: str, rate: str, latency: str) -> str:
            return (
                f'<link id="{name}" bandwidth="{rate}" latency="{latency}" '
                'sharing_policy="SPLITDUPLEX"/>'
            )

        def route(start: str, end: str, name: str) -> str:
            return (
                f'<route src="{start}" dst="{end}"><link_ctn id="{name}" direction="UP"/></route>'
            )

        nodes, links, routes = ['<router id="top"/>'], [], []
        for rack in (f"r{number}" for number in range(self.racks)):
            nodes.append(f'<router id="{rack}"/>')
            links.append(link(f"{rack}-up", self.uplink, "5us"))
            routes.append(route(rack, "top", f"{rack}-up"))
            for host in (f"{rack}h{number}" for number in range(self.hosts)):
                nodes.append(f'<host id="{host}" speed="1Gf" core="{self.slots}"/>')
                links.append(link(f"{host}-up", self.link, "5us"))
                routes.append(route(host, rack, f"{host}-up"))
        return "\n".join(
            [
                "<?xml version='1.0'?>",
                '<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">',
                '<platform version="4.1"><zone id="all" routing="Floyd">',
                *nodes,
                *links,
                *routes,
                "</zone></platform>",
            ]
        )

    def topology(self) -> str:
        """The same for the ring. SimGrid joins a host's ranks at 10 GB/s."""
        racks = f"r[0-{self.racks - 1}]"
        hosts = f"h[0-{self.hosts - 1}]"
        return "\n".join(
            [
                f"NodeName={racks}{hosts} Uplink={self.link} Latency=1ns RankLink=10GB/s",
                f"SwitchName=top Switches={racks} Latency=20us",
                *(
                    f"SwitchName=r{rack} Nodes=r{rack}{hosts} Uplink={self.uplink} Latency=10us"
                    for rack in range(self.racks)
                ),
            ]
        )

    def run(self, folder: Path, sizes: Sequence[int] = (), round_robin: bool = False) -> Any:
        """With no sizes the ring probes the network; with some, it is told."""
        if round_robin:
            hosts = [f"r{r}h{h}" for h in range(self.hosts) for r in range(self.racks)] * self.slots
        else:
            places = product(range(self.racks), range(self.hosts), range(self.slots))
            hosts = [f"r{r}h{h}" for r, h, _ in places]
        (folder / "platform.xml").write_text(self.platform())
        (folder / "topology.conf").write_text(self.topology())
        (folder / "hosts").write_text("".join(f"{host}\n" for host in hosts))
        return run_json(
            *("env", f"PACELINE_TOPOLOGY={folder / 'topology.conf' if sizes else ''}"),
            *("smpirun", "-np", len(hosts)),
            *("-platform", folder / "platform.xml", "-hostfile", folder / "hosts"),
            *(f"--cfg={setting}" for setting in SETTINGS),
            *("--log=root.thres:error", BUILD / "bench" / "probe_simulated.so", *sizes),
        )


def simulated(bench: Bench) -> None:
    """SIMULATED: fp32 sums on racks of 16 hosts of 4 ranks, beside SimGrid's ompi selector."""
    runs = ((4, False, (1, 4, 16)), (8, False, (1, 4)), (4, True, (1,)), (8, True, (1,)))
    for racks, round_robin, sizes in runs:
        result = Cluster(racks).run(bench.scratch, [size << 20 for size in sizes], round_robin)
        for row in result["rows"]:
            order = "round-robin" if round_robin else "in blocks"
            print(f"  {result['network']['ranks']} ranks {order}, {row['bytes'] >> 20} MiB")
            for name, key in (("Paceline", ""), ("ompi", "mpi_"), ("bound", "bound_")):
                bench.show(f"{name} (ms)", [1e3 * row[f"{key}seconds"]], ".2f")
            bench.show("speed-up", [row["mpi_seconds"] / row["seconds"]], ".2f", least=1)
            error = abs(row["model_seconds"] / row["seconds"] - 1)
            bench.show("the model's error", [error], ".1%", most=0.2)


def simulated_probe(bench: Bench) -> None:
    """SIMULATED: the probe on ever more hosts, in racks of 16 behind a 4:1 uplink."""
    for racks in (2, 4, 8, 16):
        network = Cluster(racks, slots=1).run(bench.scratch)["network"]
        found = {
            frozenset(host["name"].split("h")[0] for host in rack.get("children", ()))
            for rack in network["tree"]["children"]
        }
        right = sum(len(names) == 1 for names in found) / len(network["tree"]["children"])
        hosts = network["hosts"]
        label = f"{hosts} hosts, {hosts * (hosts - 1) // 2:,} pairs, {network['rounds']} rounds (s)"
        bench.show(label, [network["seconds"]], ".2f")
        bench.show("  share of racks found whole", [right], ".0%", least=1)
