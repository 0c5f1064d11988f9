"""Opens pages from `paceline compare` and `plan` in Chromium: check_page.py PACELINE"""

import csv
import html
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
DATA = Path(os.environ.get("PACELINE_DATA", HERE.parents[2] / "shared" / "data"))
ODD_NAMES = [
    "</text></svg><img src=x>",
    "</script><i>\"a\" & 'b'",
    "W" * 90,
    "数据中心的服务器 " * 6 + "一",
    "a-long_name " * 12 + "end",
]


def inspect(page, *flags):
    probed = page.with_name("probed.html")
    script = (HERE / "probe_page.js").read_text()
    probed.write_text(page.read_text().replace("</body>", f"<script>{script}</script></body>"))
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking"]
    browser += ["--disable-component-update", f"--user-data-dir={page.parent / 'profile'}"]
    dom = subprocess.run(
        [*browser, *flags, "--dump-dom", probed.as_uri()],
        capture_output=True,
        text=True,
        check=True,
        timeout=120,
    ).stdout
    found = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom, re.S)[1]))
    assert not found["faults"], found["faults"][:10]
    assert found["sorted"] > 0
    assert found["fetched"] == 0
    return found


def page_of(scratch, *arguments):
    page = scratch / "page.html"
    command = [sys.argv[1], *arguments, "--html", page]
    subprocess.run(command, check=True, capture_output=True)
    return page


def check_crowded(scratch):
    """Generated times: odd names, many points, and points on top of each other."""
    draw = random.Random(0)
    table = scratch / "times.csv"
    with table.open("w", newline="") as file:
        out = csv.writer(file)
        out.writerow(["workload", "system", "gpus", "time", "dollars_per_hour"])
        for index, name in enumerate(ODD_NAMES + [f"system {i}" for i in range(55)]):
            out.writerow(["many", name, 2 ** draw.randrange(12), draw.lognormvariate(6, 3), 9])
            if index < 12:
                out.writerow(["alike", name, 1 + (index == 0), 100, 1])
    page = page_of(scratch, "compare", table)
    light = inspect(page, "--window-size=1200,900")
    assert set(ODD_NAMES) <= set(light["names"])
    assert not {"img", "i", "script"} & set(light["elements"])
    dark = inspect(page, "--window-size=500,900", "--blink-settings=preferredColorScheme=0")
    assert light["background"] == "rgb(255, 255, 255)" != dark["background"]


def check_public(scratch):
    if not (DATA / "mlperf").exists():
        print(f"skipped: {DATA / 'mlperf'} is absent")
        return
    page = page_of(scratch, "compare", DATA / "mlperf", DATA / "dawnbench", DATA / "timings")
    charts = inspect(page, "--window-size=1200,900")["charts"]
    wanted = {"Time by system", "Time against chips", "Cost against time", "Quality against time"}
    assert wanted <= set(charts), charts


def check_plan(scratch):
    """Generated times and prices: all ways, forecasts, limits, and a system without a price."""
    times, prices = scratch / "times.csv", scratch / "prices.csv"
    with times.open("w", newline="") as one, prices.open("w", newline="") as other:
        timed, priced = csv.writer(one), csv.writer(other)
        timed.writerow(["workload", "system", "gpu", "gpus", "time"])
        priced.writerow(
            ["system", "dollars_per_gpu_hour", "spot_price", "purchase_price", "source"]
        )
        for index, name in enumerate(ODD_NAMES):
            timed.writerow(["job", name, "X", 1, 9000 + 2000 * index])
            priced.writerow([name, index, index / 3, 20000 * index, name])
        timed.writerows(["job", "pod", "Y", chips, 40000 / chips + 300] for chips in (4, 8, 16))
        priced.writerow(["Y", 2, "", "", ""])
    flags = ["--sizes", "32,64", "--deadline", "4h", "--budget", "30", "--interrupt-every", "3h"]
    page = page_of(scratch, "plan", times, "--prices", prices, *flags)
    for size in ("1200,900", "500,900"):
        found = inspect(page, f"--window-size={size}")
        assert {"Rent against buy", "Cost against time", "Time by system"} <= set(found["charts"])
        assert {*ODD_NAMES, "Y at 64 chips (forecast)"} <= set(found["names"])
        assert not {"img", "i", "script"} & set(found["elements"])


with tempfile.TemporaryDirectory() as folder:
    check_crowded(Path(folder))
    check_public(Path(folder))
    check_plan(Path(folder))
print("the page: no label overlaps, tables sort, text stays text")
