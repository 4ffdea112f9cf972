"""A process that uses hyfft can fork, be interrupted and end, whatever its other threads are doing."""

import os
import subprocess
import sys
import textwrap
import unittest

from support import NAMES, ON_GPU, gpu, one_rank

PREAMBLE = """
import os, signal, sys, threading, time
import numpy as np
import hyfft

def repeat_in_background(call):
    has_run = threading.Event()
    def loop():
        while True:
            call()
            has_run.set()
    threading.Thread(target=loop, daemon=True).start()
    has_run.wait()
"""


@one_rank
class Process(unittest.TestCase):
    def run_script(self, script, status=0, **variables):
        # Without the launcher's variables, the child does not take itself for a rank.
        inherited = {
            name: text for name, text in os.environ.items() if "MPI" not in name and "PMI" not in name
        }
        settings = {"HYFFT_DEVICES": "0" if ON_GPU else "host", "HYFFT_EFFORT": "instant", **variables}
        result = subprocess.run(
            [sys.executable, "-c", PREAMBLE + textwrap.dedent(script)],
            env=inherited | settings,
            capture_output=True,
            text=True,
            timeout=120,
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stdout

    def test_a_gpu_is_chosen_only_if_the_rank_has_one(self):
        self.assertEqual(self.run_script("print(hyfft.choose_gpu())"), "0\n" if ON_GPU else "None\n")

    def test_python_ends_while_daemon_threads_are_in_hyfft(self):
        for call in (
            "hyfft.fftn(a)",
            "plan.forward(field, spectrum)",
            "hyfft.Plan(hyfft.Context(), (60, 77, 50), float)",
            "(hyfft.irfftn(a), hyfft.clear_cache())",
        ):
            with self.subTest(call):
                self.run_script(f"""
                    a = np.ones((16, 16, 16), complex)
                    for _ in range(3):
                        plan = hyfft.Plan(hyfft.Context(), a.shape, complex)
                        field, spectrum = plan.make_field(), plan.make_spectrum()
                        repeat_in_background(lambda plan=plan, field=field, spectrum=spectrum: {call})
                """)

    def test_python_ends_while_hyfft_calls_back_into_it(self):
        self.run_script("""
            class Slow:
                def __dlpack__(self, **_):
                    has_entered.set()
                    while True:
                        time.sleep(0.001)

            has_entered, plan = threading.Event(), hyfft.Plan(hyfft.Context(), (4, 4, 4), complex)
            threading.Thread(target=plan.forward, args=(Slow(), None), daemon=True).start()
            has_entered.wait()
            sys.exit(7)
        """, status=7)  # fmt: skip

    def test_python_ends_during_a_long_call(self):
        self.run_script("""
            # The library waits for ever to read its machine file.
            import tempfile
            folder = tempfile.TemporaryDirectory()
            os.mkfifo(pipe := os.path.join(folder.name, "machine.json"))
            os.environ["HYFFT_MACHINE"] = pipe
            threading.Thread(target=hyfft.fftn, args=(np.ones(8),), daemon=True).start()
            os.open(pipe, os.O_WRONLY)
        """)

    @unittest.skipUnless("torch" in NAMES, "it needs PyTorch")
    def test_python_ends_while_daemon_threads_are_in_an_operator(self):
        output = self.run_script(f"""
            import atexit
            atexit.register(lambda: print(hyfft.rfftn(a)[0, 0, 0].real.item()))
            import torch
            a = torch.ones(16, 16, 16, device="{"cuda" if ON_GPU else "cpu"}")
            for _ in range(4):
                repeat_in_background(lambda: hyfft.rfftn(a))
        """)
        self.assertEqual(output, "4096.0\n")

    @unittest.skipIf(ON_GPU, "CUDA does not survive a fork")
    def test_a_child_is_forked_while_other_threads_transform_and_plan(self):
        self.run_script("""
            a = np.random.default_rng().random((32, 32, 32))
            lengths = iter(range(2, 10**6))
            repeat_in_background(lambda: hyfft.rfftn(a))
            repeat_in_background(lambda: hyfft.fftn(np.ones((3, 5, next(lengths) % 200 + 1))))
            for _ in range(30):
                time.sleep(0.01)
                if (child := os.fork()) == 0:
                    signal.alarm(20)
                    os._exit(not all(np.allclose(hyfft.rfftn(b), np.fft.rfftn(b)) for b in (a, a[1:])))
                assert (status := os.waitpid(child, 0)[1]) == 0, status
            os._exit(0)
        """, OMP_NUM_THREADS="2")  # fmt: skip

    @unittest.skipIf(ON_GPU, "CUDA does not survive a fork")
    def test_a_child_is_forked_while_a_thread_asks_a_plan_for_its_footprint(self):
        self.run_script("""
            def wait_for_ever(_):
                has_entered.set()
                threading.Event().wait()

            has_entered, ask = threading.Event(), hyfft._core.Plan.footprint
            hyfft._core.Plan.footprint = wait_for_ever
            threading.Thread(target=hyfft.fftn, args=(np.ones(8),), daemon=True).start()
            has_entered.wait()
            hyfft._core.Plan.footprint = ask
            if (child := os.fork()) == 0:
                signal.alarm(10)
                os._exit(not np.allclose(hyfft.fft(np.ones(8)), [8] + [0] * 7))
            assert os.waitpid(child, 0)[1] == 0
        """)

    def test_a_child_is_forked_during_the_first_call_of_its_process(self):
        self.run_script("""
            def fork_during_first_call(delay):
                thread = threading.Thread(target=hyfft.fftn, args=(np.ones((8, 8)),))
                thread.start()
                children = []
                while thread.is_alive() and len(children) < 3:
                    time.sleep(delay)
                    if (child := os.fork()) == 0:
                        signal.alarm(20)
                        os._exit(not np.allclose(hyfft.fftn([1, 2, 3, 5]), [11, -2 + 3j, -3, -2 - 3j]))
                    children.append(child)
                return any([os.waitpid(child, 0)[1] for child in children])

            for trial in range(25):
                if (process := os.fork()) == 0:
                    os._exit(fork_during_first_call(trial * 4e-5))
                assert os.waitpid(process, 0)[1] == 0, trial
        """, HYFFT_DEVICES="auto", HYFFT_LOG="off")  # fmt: skip

    @gpu
    def test_a_child_transforms_on_the_host_after_its_parent_has_on_a_gpu(self):
        self.run_script("""
            a = np.random.default_rng().random((1024, 1024))
            hyfft.fftn(a)
            if (child := os.fork()) == 0:
                signal.alarm(20)
                os._exit(not np.allclose(hyfft.fftn(a), np.fft.fftn(a)))
            assert os.waitpid(child, 0)[1] == 0
        """, OMP_NUM_THREADS="1")  # fmt: skip

    @gpu
    def test_an_interrupt_while_kernels_compile(self):
        output = self.run_script("""
            def interrupt():
                while "libnvrtc" not in open("/proc/self/maps").read():
                    time.sleep(0.001)
                while True:
                    os.kill(os.getpid(), signal.SIGINT)
                    time.sleep(0.001)

            def raise_once(*_):
                signal.signal(signal.SIGINT, signal.SIG_IGN)
                raise KeyboardInterrupt

            signal.signal(signal.SIGINT, raise_once)
            context = hyfft.Context()
            threading.Thread(target=interrupt, daemon=True).start()
            try:
                hyfft.Plan(context, (96, 100, 120), float, effort="estimate", cache_dir="off")
                time.sleep(10)
            except KeyboardInterrupt:
                print("interrupted")
        """)
        self.assertEqual(output, "interrupted\n")
