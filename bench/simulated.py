"""The ring's own code on hundreds of ranks, in SimGrid's simulation of a network."""

from dataclasses import dataclass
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
            return f'<route src="{start}" dst="{end}"><link_ctn id="{name}" direction="UP"/></route>'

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

    def run(self, folder: Path, *arguments: object) -> Any:
        hosts = [f"r{r}h{h}" for r in range(self.racks) for h in range(self.hosts)]
        (folder / "platform.xml").write_text(self.platform())
        (folder / "hosts").write_text("".join(f"{host}\n" * self.slots for host in hosts))
        return run_json(
            *("smpirun", "-np", len(hosts) * self.slots),
            *("-platform", folder / "platform.xml", "-hostfile", folder / "hosts"),
            *(f"--cfg={setting}" for setting in SETTINGS),
            *("--log=root.thres:error", BUILD / "bench" / "probe_simulated.so", *arguments),
        )
