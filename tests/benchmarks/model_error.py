"""Holds the cost model against measured times, on cases drawn from a seed, with all parts on one GPU.

Start MPS first. The model knows only what hyfft_machine_benchmark measures in the same run.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

EXTENTS = (96, 100, 120, 128, 144, 160, 192, 200, 216, 240, 256, 280, 320, 384)


class Launch(NamedTuple):
    ranks: int
    parts: int  # of each rank
    by_mpi: bool = False

    def __str__(self) -> str:
        return f"{self.ranks}x{self.parts}" + (" by MPI" if self.by_mpi else "")

    def variables(self, device: str) -> dict[str, str]:
        return {
            "HYFFT_DEVICES": ",".join([device] * self.parts),
            "HYFFT_IPC_RANKS": "1" if self.by_mpi else "auto",
        }

    def prefix(self) -> list[str]:
        return ["mpirun", "--bind-to", "none", "-n", str(self.ranks)]


ONE_RANK = Launch(1, 4)
BY_MPI = Launch(2, 2, by_mpi=True)
LAUNCHES = (Launch(1, 1), ONE_RANK, Launch(4, 1), Launch(2, 2), BY_MPI)


def run(command: list[str], variables: dict[str, str]) -> str:
    return subprocess.check_output(command, env=os.environ | variables, text=True, timeout=300)


def describe_machines(programs: Path, device: str, folder: Path) -> dict[Launch, Path]:
    """Writes a file for each launch. The benchmark takes each rank for a node, but here they share one."""
    measured: dict[bool, dict[str, Any]] = {}
    for launch in (ONE_RANK, BY_MPI):
        path = folder / "measured.json"
        run(
            [*launch.prefix(), str(programs / "hyfft_machine_benchmark"), str(path)], launch.variables(device)
        )
        measured[launch.by_mpi] = json.loads(path.read_text())
    files = {}
    for launch in LAUNCHES:
        machine = measured[launch.by_mpi] | {
            "nodes": 1,
            "gpus_per_node": launch.ranks * launch.parts,
            "ranks_per_node": launch.ranks,
        }
        machine["network_gb_per_s"] *= launch.ranks
        files[launch] = folder / f"{launch}.json"
        files[launch].write_text(json.dumps(machine))
    return files


def draw_flags(generator: random.Random) -> list[str]:
    choices = {
        "--size": ["x".join(str(generator.choice(EXTENTS)) for _ in range(3))],
        "--kind": ["c2c", "r2c"],
        "--precision": ["f32", "f64"],
        "--op": ["fft", "convolve"],
        "--layout": ["slab", "pencil"],
    }
    return [word for flag, values in choices.items() for word in (flag, generator.choice(values))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the build's bin folder")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--cases", type=int, default=10)
    parser.add_argument("--device", default="0", help="as in HYFFT_DEVICES")
    arguments = parser.parse_args()

    generator = random.Random(arguments.seed)
    bench = [str(arguments.programs / "hyfft"), "bench", "--json"]
    with tempfile.TemporaryDirectory() as folder:
        files = describe_machines(arguments.programs, arguments.device, Path(folder))
        print(f"{'launch':12}{'case':40}{'measured/us':>12}{'predicted/us':>14}{'error':>9}")
        errors = []
        for case in range(arguments.cases):
            launch, flags = LAUNCHES[case % len(LAUNCHES)], draw_flags(generator)
            machine = str(files[launch])
            variables = launch.variables(arguments.device) | {"HYFFT_MACHINE": machine}
            predicted, measured = (
                json.loads(run(command, variables))["seconds"]
                for command in (
                    [*bench, *flags, "--dry-run", "--machine", machine],
                    [*launch.prefix(), *bench, *flags, "--launch", "stream"],
                )
            )
            errors.append(predicted / measured - 1)
            print(
                f"{launch!s:12}{' '.join(flags[1::2]):40}{1e6 * measured:12.1f}{1e6 * predicted:14.1f}"
                f"{100 * errors[-1]:+7.0f} %",
                flush=True,
            )
    print(f"{sum(abs(error) <= 0.25 for error in errors)} of {len(errors)} are within 25 %")


if __name__ == "__main__":
    main()
