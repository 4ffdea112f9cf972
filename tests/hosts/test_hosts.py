"""The program on three hosts that are joined by TCP alone."""

import os
import sys
import time
import unittest

from hosts import PROGRAM, Cluster, UnavailableError

UNEVEN = (2, 1, 1)
PATIENCE_SECONDS = 60

# The shell outlives its rank, or the launcher would end the whole job as soon as one rank had ended.
RECORDING_SHELL = """
files=$TEST_FOLDER/rank$OMPI_COMM_WORLD_RANK
LD_PRELOAD=$TEST_LONE_ABORT "$@" >/dev/null 2>"$files.errors" &
echo $! >"$files.pid"
wait $!
echo $? >"$files.draft" && mv "$files.draft" "$files.status"
exec sleep infinity
"""


class Hosts(unittest.TestCase):
    def setUp(self):
        self.cluster = Cluster()
        self.addCleanup(self.cluster.close)

    def test_uneven_nodes_get_right_results_on_every_path(self):
        job = {"HYFFT_DEVICES": "host,host"}
        ranks = self.cluster.report(UNEVEN, "info", **job)["ranks"]
        self.assertEqual([rank["host"] for rank in ranks], ["host0", "host0", "host1", "host2"])
        self.assertEqual([rank["node"] for rank in ranks], [0, 0, 2, 3])

        paths = self.cluster.report(UNEVEN, "check", "--size", "24x20x18", **job)["paths"]
        not_ok = {path["name"]: path["result"] for path in paths if path["result"] != "ok"}
        self.assertEqual(not_ok, {"HYFFT_EXCHANGE=nccl": "unavailable"})

    def test_only_ranks_of_different_hosts_send_messages(self):
        flags = ["--size", "24x20x18", "--layout", "slab", "--timings"]
        report = self.cluster.report((1, 2, 1), "bench", *flags, HYFFT_DEVICES="host")
        host_of = [0, 1, 1, 2]
        pairs = {
            (host_of[source], host_of[target]) for source, target, _ in report["timings"]["network_pairs"]
        }
        self.assertEqual(pairs, {(a, b) for a in range(3) for b in range(3) if a != b})

    def test_a_killed_rank_is_an_error_on_all_others(self):
        self.start_endless_job()
        self.cluster.hosts[1].run(f"kill -KILL {self.file(2, 'pid').read_text()}")
        self.assert_errors_on([0, 1, 3])

    def test_a_cut_link_is_an_error_on_both_sides(self):
        self.start_endless_job()
        self.cluster.cut_link(2)
        self.assert_errors_on([0, 1, 2, 3])

    def start_endless_job(self):
        """Returns once the ranks are well into their transforms."""
        self.cluster.start(
            UNEVEN,
            [
                "sh",
                "-c",
                RECORDING_SHELL,
                "sh",
                PROGRAM,
                "flow",
                "--size",
                24,
                "--dt",
                0.001,
                "--until",
                1000,
            ],
            HYFFT_DEVICES="host",
            HYFFT_TIMEOUT=3,
            TEST_FOLDER=self.cluster.folder,
            TEST_LONE_ABORT=os.environ["TEST_LONE_ABORT"],
        )
        self.wait_for("the job's start", lambda: self.cluster.hosts[2].sent_bytes() > 1 << 20)
        self.assertEqual(list(self.cluster.folder.glob("*.status")), [])

    def assert_errors_on(self, ranks):
        self.wait_for("the ranks' end", lambda: all(self.file(rank, "status").exists() for rank in ranks))
        for rank in ranks:
            errors = self.file(rank, "errors").read_text()
            self.assertEqual(int(self.file(rank, "status").read_text()), 1, errors)
            self.assertRegex(errors, "hyfft: error: .*raise HYFFT_TIMEOUT")

    def file(self, rank, kind):
        return self.cluster.folder / f"rank{rank}.{kind}"

    def wait_for(self, event, has_happened):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not has_happened():
            if time.monotonic() > deadline:
                errors = {path.stem: path.read_text() for path in self.cluster.folder.glob("*.errors")}
                self.fail(f"waited in vain for {event}: {errors}")
            time.sleep(0.1)


if __name__ == "__main__":
    try:
        Cluster().close()
    except UnavailableError as error:
        print(f"skipped: there is no way to make hosts here: {error}")
        sys.exit(0)
    unittest.main()
