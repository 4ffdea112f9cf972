"""`hyfft info` as users run it."""

import os
import unittest

from program import DEVICE, ProgramTest, hyfft


class Info(ProgramTest):
    def test_lists_parts_and_warns_of_a_mistyped_setting(self):
        report = self.report("info", ranks=2, parts=3, HYFFT_STREAM="2")
        self.assertEqual([part["rank"] for part in report["parts"]], [0, 0, 0, 1, 1, 1])
        place = ("host", None) if DEVICE == "host" else ("cuda", int(DEVICE))
        self.assertEqual({(part["device"], part.get("ordinal")) for part in report["parts"]}, {place})
        self.assertIsInstance(report["cuda_aware_mpi"], bool)
        self.assertIn("HYFFT_STREAM is not a setting", report["warnings"][0])
        self.assertIn("part 1:", hyfft("info").stdout)

    def test_a_bad_setting_is_an_error(self):
        self.assert_fails(
            hyfft("info", ranks=2, HYFFT_STREAMS="many"), 1, "valid values are auto, or 1 to 32"
        )

    def test_catches_a_rank_bound_to_one_core(self):
        if self.report("info")["ranks"][0]["node_cores"] < 2:
            self.skipTest("it needs two cores")
        bound = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
        self.assertIn("--bind-to none", self.report("info", before=bound)["warnings"][0])
        self.assertIn("--bind-to none", hyfft("bench", "--dry-run", before=bound).stderr)
        self.assertEqual(hyfft("bench", "--dry-run", before=bound, HYFFT_LOG="off").stderr, "")


if __name__ == "__main__":
    unittest.main()
