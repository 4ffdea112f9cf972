"""Compares a transform with a bare exchange of the same bytes, across three hosts with slow links.

It needs root. Usage: TEST_PROGRAM=build/bin/hyfft python3 tests/hosts/benchmark.py [--rate 1gbit] [FLAG...]
Other flags go to `hyfft bench`. The hosts share this machine's cores, so it also says how busy those were.
"""

import argparse
import os
import sys
from pathlib import Path

from hosts import Cluster, UnavailableError


def count_idle_and_all_ticks():
    ticks = [int(word) for word in Path("/proc/stat").read_text("utf-8").split()[1:9]]
    return ticks[3] + ticks[4], sum(ticks)


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--rate", default="1gbit", help="of each host's link, as tc takes it")
    parser.add_argument("--size", default="192x192x192")
    options, flags = parser.parse_known_args()
    command = ["bench", "--size", options.size, "--layout", "slab", "--vs", "exchange", *flags]
    settings = {name: value for name, value in os.environ.items() if name.startswith("HYFFT_")}

    print(f"{os.cpu_count()} cores, with a load of {os.getloadavg()[0]:.1f} before the job")
    with Cluster(options.rate) as cluster:
        idle_before, all_before = count_idle_and_all_ticks()
        report = cluster.report((1, 1, 1), *command, seconds=3600, **{"HYFFT_DEVICES": "host", **settings})
        idle_after, all_after = count_idle_and_all_ticks()
    print(f"the cores were {1 - (idle_after - idle_before) / (all_after - all_before):.0%} busy during it")
    bare = report["baseline_seconds"]
    print(f"bare exchange at {options.rate}: {1e3 * bare:.1f} ms")
    for direction, key in ("forward", "seconds"), ("backward", "backward_seconds"):
        if report[key] is not None:
            print(
                f"{direction}: {1e3 * report[key]:.1f} ms, {report[key] / bare:.2f} times the bare exchange"
            )


if __name__ == "__main__":
    try:
        main()
    except UnavailableError as error:
        sys.exit(f"there is no way to make hosts here: {error}")
