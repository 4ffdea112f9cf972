"""The machine files, PME cases and tuning files of every release still open, and mean what they did."""

import hashlib
import json
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from program import ProgramTest

HERE = Path(__file__).parent


class ReleasedFiles(ProgramTest):
    def each(self, pattern: str) -> Iterator[Path]:
        paths = sorted(HERE.glob("*/" + pattern))
        self.assertTrue(paths, pattern)
        return iter(paths)

    def test_they_are_as_they_were_released(self) -> None:
        for sums in self.each("SHA256SUMS"):
            for digest, name in map(str.split, sums.read_text().splitlines()):
                self.assertEqual(hashlib.sha256((sums.parent / name).read_bytes()).hexdigest(), digest, name)

    def test_machine_files(self) -> None:
        for path in self.each("machines/*.json"):
            with self.subTest(path=path):
                machine = json.loads(path.read_text())
                report = self.report("bench", "--dry-run", "--machine", path, "--size", "256x256x256")
                nodes = machine.get("nodes", 1)
                self.assertEqual((report["nodes"], report["gpus"]), (nodes, nodes * machine["gpus_per_node"]))
                parts_per_gpu = report["gpus"] if machine.get("one_gpu") else 1
                self.assertAlmostEqual(
                    report["capacity_bytes"] * parts_per_gpu / 1e9, machine["memory_gb"], 3
                )
                self.assertGreater(report["seconds"], 0)

    def test_pme_cases(self) -> None:
        for path in self.each("pme/*.txt"):
            with self.subTest(path=path):
                rows = [line.split() for line in path.read_text().splitlines()]
                header = {row[0]: row[1:] for row in rows if row}
                report = self.report("pme", path, "--steps", 1)
                self.assertEqual(report["atoms"], int(header["atoms"][0]))
                self.assertAlmostEqual(report["energy"] / float(header["energy"][0]), 1, 9)
                self.assertEqual(set(report["differences"]), {"energy", "virial", "forces"})
                self.assertLess(max(report["differences"].values()), 1e-10)

    def test_tuning_files(self) -> None:
        for listing in self.each("tuning.json"):
            for entry in json.loads(listing.read_text()):
                with self.subTest(file=entry["file"]), tempfile.TemporaryDirectory() as cache:
                    self.check_tuning(listing.parent / "tuning" / entry["file"], entry, Path(cache))

    def check_tuning(self, released: Path, entry: dict[str, Any], cache: Path) -> None:
        flags = entry["flags"].split()
        settings = {"ranks": entry["ranks"], "HYFFT_CACHE_DIR": str(cache), **entry["variables"]}
        path, text = cache / "tuning" / released.name, released.read_text()
        if self.report("info")["mpi"] != entry["mpi"]:
            # The MPI is part of the key, so the file takes the name and the machine of a fresh one.
            self.report("tune", *flags, "--seconds", 0.001, **settings)
            (path,) = path.parent.iterdir()
            text = json.dumps({**json.loads(text), "machine": json.loads(path.read_text())["machine"]})
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)

        description = self.report("tune", *flags, **settings)["description"]
        plan, found, choice = description.partition(f"tuned as read from '{path}': ")
        self.assertTrue(found, description)
        self.assertTrue(choice.startswith(entry["choice"] + ";"), description)
        self.assertIn(entry["effect"], plan)
        self.assertEqual((list(path.parent.iterdir()), path.read_text()), ([path], text))


if __name__ == "__main__":
    unittest.main()
