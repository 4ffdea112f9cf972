"""What becomes of the files that the program and the library are asked to write."""

import os
import signal
import stat
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from program import DEVICE, PROGRAM, ProgramTest, hyfft

FLOW = ["flow", "--size", "8", "--until", "0.01"]
STARTS = {
    "transform": b"\x93NUMPY",
    "velocity": b"\x93NUMPY",
    "history": b"time,",
    "trace": b'{"traceEvents"',
}


class Output(ProgramTest):
    def setUp(self) -> None:
        root = tempfile.TemporaryDirectory()
        self.addCleanup(root.cleanup)
        self.input, self.folder = Path(root.name, "in.npy"), Path(root.name, "outputs")
        self.folder.mkdir()
        self.values = np.random.default_rng().random((4, 6))
        np.save(self.input, self.values)

    def write(
        self, kind: str, path: Path, ranks: int = 0, **variables: str
    ) -> subprocess.CompletedProcess[str]:
        if kind == "transform":
            return hyfft("transform", self.input, path, ranks=ranks, **variables)
        if kind == "trace":
            return hyfft(*FLOW, ranks=ranks, HYFFT_TRACE=str(path), **variables)
        return hyfft(*FLOW, f"--{kind}", path, ranks=ranks, **variables)

    def test_a_write_protected_file_is_refused(self) -> None:
        path = self.folder / "kept"
        path.write_text("earlier result")
        path.chmod(0o444)
        for kind in STARTS:
            with self.subTest(kind):
                self.assert_fails(self.write(kind, path), 1, "it is write-protected")
                self.assertEqual((path.read_bytes(), os.listdir(self.folder)), (b"earlier result", ["kept"]))

    def test_a_link_to_a_file_not_yet_there_is_followed(self) -> None:
        (self.folder / "store").mkdir()
        for kind, start in STARTS.items():
            with self.subTest(kind):
                link = self.folder / kind
                link.symlink_to(f"store/{kind}")
                run = self.write(kind, link, ranks=2 if kind == "transform" else 0)
                self.assertEqual(run.returncode, 0, run.stderr)
                self.assertTrue(link.is_symlink())
                self.assertTrue((self.folder / "store" / kind).read_bytes().startswith(start))

    def test_a_link_to_the_other_output_is_refused(self) -> None:
        (self.folder / "link").symlink_to("u")
        run = hyfft(*FLOW, "--history", self.folder / "link", "--velocity", self.folder / "u")
        self.assert_fails(run, 1, "name the same file")

    def test_a_log_that_stdout_is_added_to_is_not_replaced(self) -> None:
        log = self.folder / "log"
        log.write_text("earlier lines")
        with log.open("a") as file:
            run = subprocess.run(
                [PROGRAM, *FLOW, "--history", log], stdout=file, stderr=subprocess.PIPE, check=False
            )
        self.assertEqual((run.returncode, log.read_text()), (1, "earlier lines"), run.stderr)

    def test_ranks_on_several_nodes_write_one_file(self) -> None:
        path = self.folder / "out.npy"
        path.touch(0o640)
        run = self.write("transform", path, ranks=2, LD_PRELOAD=os.environ["TEST_OTHER_NODE"])
        self.assertEqual(run.returncode, 0, run.stderr)
        np.testing.assert_allclose(np.load(path), np.fft.rfftn(self.values), atol=1e-13)
        self.assertEqual((os.listdir(self.folder), stat.S_IMODE(path.stat().st_mode)), (["out.npy"], 0o640))

    def test_no_signal_leaves_a_draft(self) -> None:
        signals = [signal.SIGHUP, signal.SIGPIPE, signal.SIGTERM, signal.SIGUSR2]
        try:
            os.close(os.open(self.folder, os.O_TMPFILE | os.O_WRONLY))
            signals.append(signal.SIGKILL)
        except OSError:
            print("this file system has no files without a name, so SIGKILL is left out")
        command = [PROGRAM, *FLOW[:-1], "40", "--history", "history.csv", "--velocity", "u.npy"]
        environment = {
            **os.environ,
            "HYFFT_DEVICES": DEVICE,
            "UCX_DEBUG_SIGNO": "0",
        }  # or UCX would catch SIGHUP
        for number in signals:
            with self.subTest(number), tempfile.TemporaryDirectory() as folder:
                with subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE) as run:
                    assert run.stderr is not None
                    next(line for line in run.stderr if line.startswith(b"step "))
                    run.send_signal(number)
                    run.wait()
                self.assertEqual((run.returncode, os.listdir(folder)), (-number, []))


if __name__ == "__main__":
    unittest.main()
