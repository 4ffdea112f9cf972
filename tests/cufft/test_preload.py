"""What reaches cuFFT under the preload, and how programs reach the preload.

TEST_MOCK is a cuFFT of CUDA 12 that only records calls, so any result that is right is hyfft's.
TEST_MODULES are two modules, which link that one and CUDA 13's.
"""

import ctypes
import os
import re
import subprocess
import unittest

import numpy as np

from support import (
    C2C,
    FORWARD,
    R2C,
    Case,
    Library,
    Log,
    create,
    cuda,
    cufft,
    make_stream,
    require_gpu,
    result_of,
    word,
)

mock = Library(os.environ["TEST_MOCK"], "cufft")
modules = [Library(path, "linked_") for path in os.environ["TEST_MODULES"].split(":")]
last_function = ctypes.c_char_p.in_dll(mock.library, "mock_function")
last_arguments = (ctypes.c_long * 14).in_dll(mock.library, "mock_arguments")
next_status = ctypes.c_int.in_dll(mock.library, "mock_status")
work_bytes = ctypes.c_size_t.in_dll(mock.library, "mock_work_bytes")
nested_work = ctypes.c_void_p.in_dll(mock.library, "mock_nested_work")

LENGTHS = [4, 6, 8]
CHANGES = {
    "XtSetGPUs": 2,
    "XtSetWorkArea": 1,
    "XtSetWorkAreaPolicy": 2,
    "XtSetCallback": 3,
    "XtSetJITCallback": 5,
    "__cufftXtSetJITCallback_12_7": 5,
    "SetPlanPropertyInt64": 2,
}


def make(plan, lengths=LENGTHS):
    mock.MakePlan3d(plan, *lengths, C2C.code, ctypes.c_size_t())


class Preload(Case):
    def assert_passed_on(self, name, *arguments, status=0):
        next_status.value, last_function.value = status, b""
        try:
            with Log() as log:
                self.assertEqual(mock.status(name, *arguments), status)
        finally:
            next_status.value = 0
        self.assertTrue(last_function.value.endswith(name.encode()), name)
        low_words = [[word(value) % 2**32 for value in values] for values in [arguments, last_arguments]]
        self.assertEqual(low_words[0], low_words[1][: len(arguments)], name)
        return log.text

    def assert_taken(self, plan):
        return self.check_dense(lambda *arrays: mock.XtExec(plan, *arrays, FORWARD), C2C, LENGTHS)

    def assert_left(self, plan):
        return self.assert_passed_on("XtExec", plan, self.allocate(4096), self.allocate(4096), FORWARD)

    def test_arguments_and_codes_pass_untouched(self):
        ints, longs = ([np.array([7, 8, 9], kind) + i for i in range(3)] for kind in [np.int32, np.int64])
        plan, handle, size = create(mock), ctypes.c_int(), ctypes.c_size_t()
        calls = [
            ("Create", handle),
            ("Plan1d", handle, 11, 12, 13),
            ("Plan2d", handle, 11, 12, 13),
            ("Plan3d", handle, 11, 12, 13, 14),
            ("PlanMany", handle, 3, ints[0], ints[1], 11, 12, ints[2], 13, 14, 15, 16),
            ("MakePlan1d", plan, 11, 12, 13, size),
            ("MakePlan2d", plan, 11, 12, 13, size),
            ("MakePlan3d", plan, 11, 12, 13, 14, size),
            ("MakePlanMany", plan, 3, ints[0], ints[1], 11, 12, ints[2], 13, 14, 15, 16, size),
            ("MakePlanMany", plan, 9, None, ints[1], 11, 12, None, 13, 14, 15, 16, size),
            ("MakePlanMany64", plan, 3, longs[0], longs[1], 11, 12, longs[2], 13, 14, 15, 16, size),
            ("XtMakePlanMany", plan, 3, longs[0], longs[1], 11, 12, 13, longs[2], 14, 15, 16, 17, size, 18),
            *((name, plan, 11) for name in ["SetStream", "SetAutoAllocation", "SetWorkArea"]),
            *((name, plan, 11, 12) for name in ["ExecR2C", "ExecC2R", "ExecD2Z", "ExecZ2D"]),
            *((name, plan, 11, 12, 13) for name in ["ExecC2C", "ExecZ2Z", "XtExec"]),
            *((name, plan, *range(11, 11 + count)) for name, count in CHANGES.items()),
            ("GetVersion", 11),
            ("Destroy", plan),
        ]
        for status in [0, 7]:
            for call in calls:
                self.assert_passed_on(*call, status=status)

    def test_a_callback_or_a_property_gives_a_plan_back(self):
        for name, count in CHANGES.items():
            early, late = create(mock), create(mock)
            self.assert_passed_on(name, early, *range(count))
            make(early)
            self.assertIn("because it was given to cufft", self.assert_left(early))

            make(late)
            self.assertIn("took", self.assert_taken(late))
            self.assert_passed_on(name, late, *range(count), status=14)  # so it has changed nothing
            self.assert_taken(late)
            self.assert_passed_on(name, late, *range(count))
            self.assert_left(late)
            mock.Destroy(late)

    def test_calls_that_cufft_makes_of_itself_are_its_own(self):
        plan, arrays, reached = create(mock), [self.allocate(4096) for _ in range(2)], []

        @ctypes.CFUNCTYPE(None)
        def work():
            inner = create(mock)
            make(inner)
            mock.XtExec(inner, *arrays, FORWARD)
            reached.append(last_function.value)
            mock.SetPlanPropertyInt64(plan, 1, 1)

        nested_work.value = ctypes.cast(work, ctypes.c_void_p).value
        make(plan)
        self.assertEqual(reached, [b"cufftXtExec"])
        self.assertIn("took", self.assert_taken(plan))

    def test_plans_that_are_never_taken(self):
        lengths, size = np.array(LENGTHS, np.int64), ctypes.c_size_t()
        half, mixed, one_sided, refused, destroyed = (create(mock) for _ in range(5))
        with Log():
            mock.XtMakePlanMany(half, 3, lengths, None, 1, 1, 6, None, 1, 1, 6, 1, size, 6)
            mock.XtMakePlanMany(mixed, 3, lengths, None, 1, 1, 4, None, 1, 1, 4, 1, size, 5)
        mock.MakePlanMany64(one_sided, 3, lengths, lengths, 2, 1, None, 1, 1, C2C.code, 1, size)
        self.assert_passed_on("MakePlan3d", refused, *LENGTHS, C2C.code, size, status=2)
        make(destroyed)
        mock.Destroy(destroyed)
        for plan in [half, mixed, one_sided, refused, destroyed]:
            self.assert_left(plan)

    def test_in_place_with_rows_that_do_not_coincide(self):
        real, modes, plan = np.array(LENGTHS, np.int32), np.array([4, 6, 5], np.int32), create(mock)
        mock.MakePlanMany(plan, 3, real, real, 1, 1, modes, 1, 1, R2C.code, 1, ctypes.c_size_t())
        array = self.allocate(4096)
        self.assertIn("do not coincide", self.assert_passed_on("ExecR2C", plan, array, array))

    def plan_with_scratch(self, work_area_bytes=0):
        """Few plans need scratch. This one does on Ampere, and is too large to execute here."""
        cuda.SetDevice(1)
        self.addCleanup(cuda.SetDevice, 0)
        plan = create(mock)
        self.addCleanup(mock.Destroy, plan)
        work_bytes.value = work_area_bytes
        make(plan, [512, 512, 512])
        work_bytes.value = 0
        return plan

    def test_scratch_lies_in_the_work_area_that_was_set_last(self):
        plan = self.plan_with_scratch(2**25)
        mock.SetAutoAllocation(plan, 0)
        self.assertEqual(self.assert_left(plan), "")  # for cuFFT to refuse
        for area in sorted(self.allocate(2**25) for _ in range(2)):  # the second does not reach the first
            mock.SetWorkArea(plan, area)
            text = self.assert_passed_on("XtExec", plan, area, area, FORWARD)
            self.assertIn("overlaps the plan's scratch", text)
            self.assertNotRegex(text, "[1-9][0-9]* bytes of workspace")

    def test_scratch_beside_the_work_area_is_limited(self):
        def is_taken(plan):  # hyfft refuses these arrays
            text = self.assert_passed_on("XtExec", plan, 256, 256, FORWARD)
            self.assertRegex(text, "took plan|exceed 1/16 of the GPU's memory")
            return "took plan" in text

        plans = []
        while len(plans) < 20 and is_taken(plan := self.plan_with_scratch()):
            plans.append(plan)
        self.assertLess(len(plans), 20)
        mock.Destroy(plans[0])
        self.assertTrue(is_taken(self.plan_with_scratch()))

    def test_replays_that_share_scratch_are_ordered_if_the_program_sets_work_areas(self):
        def count_nodes(plan):
            stream, array, count = make_stream(), self.allocate(4096), ctypes.c_size_t()
            mock.SetStream(plan, stream)
            cuda.StreamBeginCapture(stream, 0)
            with Log():
                mock.XtExec(plan, array, array, FORWARD)
            cuda.GraphGetNodes(result_of(lambda graph: cuda.StreamEndCapture(stream, graph)), None, count)
            return count.value

        plain, with_areas = self.plan_with_scratch(), self.plan_with_scratch(256)
        mock.SetWorkArea(with_areas, self.allocate(256))
        self.assertEqual(count_nodes(with_areas), count_nodes(plain) + 2)  # a wait and a record

    def test_modules_of_cuda_12_and_13_in_one_process(self):
        plans = [ctypes.c_int() for _ in modules]
        for module, plan, length in zip(modules, plans, [4, 6], strict=True):
            module.plan(plan, length)
        for module, plan, length in zip(modules, plans, [4, 6], strict=True):
            text = self.check_dense(
                lambda *arrays, module=module, plan=plan: module.execute(plan.value, *arrays),
                C2C,
                [length] * 3,
            )
            self.assertIn("took plan", text)

        # A handle means nothing to the other cuFFT, even if that has the same one.
        last_function.value = b""
        while (handle := create()) < plans[0].value:
            cufft.Destroy(handle)
        cufft.status("Destroy", plans[0].value)
        self.assertEqual(last_function.value, b"")
        self.check_dense(lambda *arrays: modules[0].execute(plans[0].value, *arrays), C2C, [4] * 3)

    def test_dlsym_still_knows_who_asks(self):
        def find(function, name):
            address = ctypes.c_void_p()
            modules[0].library[function](name.encode(), ctypes.byref(address))
            return address.value

        for function in ["find_by_default", "find_next"]:
            self.assertEqual(find(function, "mock_status"), ctypes.addressof(next_status))
            self.assertIsNone(find(function, "cufftNoSuchFunction"))
        callback = ctypes.cast(mock.library["cufftXtSetCallback"], ctypes.c_void_p).value
        self.assertEqual(find("find_by_default", "cufftXtSetCallback"), callback)

    def test_it_brings_no_library_into_a_program(self):
        def libraries(preload):
            maps = subprocess.check_output(["cat", "/proc/self/maps"], env={"LD_PRELOAD": preload}, text=True)
            return set(re.findall(r"/(lib[^/.]*)\.so", maps))

        added = libraries(os.environ["LD_PRELOAD"].split()[0]) - libraries("")
        self.assertEqual(added - {"libdl"}, {"libhyfft_cufft"})


if __name__ == "__main__":
    require_gpu()
    unittest.main()
