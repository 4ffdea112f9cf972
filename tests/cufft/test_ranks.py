"""cuFFTMp's plans. Every rank draws the same grids, and checks its own boxes of them.

TEST_WORLD is the library that starts MPI.
"""

import ctypes
import os
import unittest
from dataclasses import dataclass

import numpy as np

from support import (
    C2C,
    C2R,
    FORWARD,
    INVALID_PLAN,
    INVALID_SIZE,
    INVALID_TYPE,
    INVALID_VALUE,
    INVERSE,
    NOT_IMPLEMENTED,
    POISON,
    R2C,
    TYPES,
    Z2Z,
    Case,
    Log,
    capture,
    create,
    cuda,
    cufft,
    dense_strides,
    download,
    make_stream,
    require_gpu,
    result_of,
    rng,
    upload,
    view,
)

SLABS, SHUFFLED, INPUT, OUTPUT = 2, 3, 5, 6
TO_DEVICE, TO_HOST, BETWEEN_DEVICES = 0, 1, 2


class Memory(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_int),
        ("count", ctypes.c_int),
        ("gpus", ctypes.c_int * 64),
        ("data", ctypes.c_size_t * 64),
        ("size", ctypes.c_size_t * 64),
    )


class Descriptor(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_int),
        ("memory", ctypes.POINTER(Memory)),
        ("library", ctypes.c_int),
        ("format", ctypes.c_int),
    )


@dataclass
class Box:
    lower: np.ndarray
    upper: np.ndarray
    strides: np.ndarray

    def of(self, grid):
        return grid[tuple(map(slice, self.lower, self.upper))]

    def poisoned(self, dtype):
        """Just the memory from the box's first element to its last."""
        extents = self.upper - self.lower
        return np.full((extents - 1) @ self.strides + 1 if extents.all() else 0, POISON, dtype)

    def within(self, memory):
        extents = self.upper - self.lower
        return view(memory, memory.dtype, extents, self.strides) if extents.all() else memory.reshape(extents)

    def holding(self, grid, dtype):
        memory = self.poisoned(dtype)
        self.within(memory)[...] = self.of(grid)
        return memory


def cut(lengths, pieces, is_real=False, is_even=True, padding=0):
    """This rank's box, with real rows padded to hold their modes."""
    bounds = []
    for length, count, place in zip(lengths, pieces, np.unravel_index(RANK, pieces), strict=True):
        sizes = [len(piece) for piece in np.array_split(range(length), count)]
        edges = np.cumsum([0, *(sizes if is_even else rng.multinomial(length, rng.dirichlet([1] * count)))])
        bounds.append(edges[place : place + 2])
    lower, upper = np.array(bounds).T.copy()
    extents = upper - lower + padding
    extents[-1] = 2 * (extents[-1] // 2 + 1) if is_real else extents[-1]
    return Box(lower, upper, np.array(dense_strides(extents)))


def along(axis, rank=3):
    return [RANKS if each == axis else 1 for each in range(rank)]


def modes_of(kind, lengths):
    return [*lengths[:-1], lengths[-1] // 2 + 1] if kind.is_real else lengths


class Ranks(Case):
    def create(self):
        plan = create()
        self.addCleanup(cufft.Destroy, plan)
        return plan

    def plan(self, kind, lengths, boxes=None):
        """By either of cuFFTMp's two ways."""
        plan, size, rank = self.create(), ctypes.c_size_t(99), len(lengths)
        cufft.SetStream(plan, STREAM)
        if rng.integers(2) == 0:
            self.assertEqual(world.attach_world(plan), 0)
            if boxes:
                a, b = boxes
                cufft.XtSetDistribution(plan, rank, a.lower, a.upper, b.lower, b.upper, a.strides, b.strides)
            getattr(cufft, f"MakePlan{rank}d")(plan, *lengths, kind.code, size)
        elif boxes:
            lists = [array for box in boxes for array in (box.lower, box.upper, box.strides)]
            cufft.MpMakePlanDecomposition(
                plan, rank, np.array(lengths, np.int32), *lists, kind.code, WORLD, 0, size
            )
        else:
            getattr(cufft, f"MpMakePlan{rank}d")(plan, *lengths, kind.code, WORLD, 0, size)
        self.assertEqual(size.value, 0)
        return plan

    def descriptor(self, plan, form):
        address = result_of(lambda result: cufft.XtMalloc(plan, result, form))
        self.addCleanup(cufft.XtFree, address)
        return address

    def check(self, plan, kind, lengths, sign, forms, boxes, in_place=True):
        """The formats and boxes are the input's and the output's."""
        given, expected = kind.problem(lengths, sign)
        source = self.descriptor(plan, forms[0])
        target = source if in_place else self.descriptor(plan, forms[0])
        memory = Descriptor.from_address(target).memory[0]
        upload(memory.data[0], np.full(memory.size[0], 255, np.uint8), STREAM)
        # The copy of a real slab includes the padding of its last row.
        spare = np.zeros(2 if forms[0] in (SLABS, SHUFFLED) else 0, kind.input)
        cufft.XtMemcpy(plan, source, np.append(boxes[0].holding(given, kind.input), spare), TO_DEVICE)
        name = rng.choice(["XtExecDescriptor", f"XtExecDescriptor{kind.name}"])
        getattr(cufft, name)(plan, source, target, sign)
        self.assertEqual(Descriptor.from_address(target).format, forms[1])
        found = np.append(boxes[1].poisoned(kind.output), np.full(4, POISON, kind.output))
        cufft.XtMemcpy(plan, found, target, TO_HOST)
        self.assertTrue((found[-4 + len(spare) :] == POISON).all(), "the copy went beyond the box")
        self.assert_near(boxes[1].within(found[:-4]), boxes[1].of(expected))

    def check_signs(self, plan, kind, lengths, forms, boxes, in_place=True):
        """The formats and boxes are the field's and the spectrum's."""
        for sign in kind.signs:
            self.check(plan, kind, lengths, sign, forms[::-sign], boxes[::-sign], in_place)

    def test_slabs(self):
        for kind in TYPES:
            for rank in [3, 2]:
                lengths = rng.integers(3, 12, rank).tolist()
                plan = self.plan(kind, lengths)
                for axis in [0] if rank == 2 and kind.is_real else [0, 1]:
                    field = cut(lengths, along(axis, rank), kind.is_real)
                    spectrum = cut(modes_of(kind, lengths), along(1 - axis, rank))
                    self.check_signs(plan, kind, lengths, [SLABS + axis, SHUFFLED - axis], [field, spectrum])

    def test_pencils_and_custom_boxes(self):
        halves = [2, RANKS // 2] if RANKS % 2 == 0 else [RANKS, 1]
        for kind in TYPES:
            for is_even in [True, False]:
                lengths, padding = rng.integers(3, 12, 3).tolist(), int(not is_even)
                pieces = (
                    [[*halves, 1], [1, *halves]] if is_even else [rng.permutation([*halves, 1]) for _ in "ab"]
                )
                field = cut(lengths, pieces[0], kind.is_real, is_even, padding)
                spectrum = cut(modes_of(kind, lengths), pieces[1], False, is_even, padding)
                plan = self.plan(kind, lengths, [field, spectrum])
                self.check_signs(plan, kind, lengths, [INPUT, OUTPUT], [field, spectrum])
                if kind == C2C:
                    self.check_signs(plan, kind, lengths, [OUTPUT, INPUT], [spectrum, field])
                if not is_even:
                    self.check_signs(plan, kind, lengths, [INPUT, OUTPUT], [field, spectrum], in_place=False)

    def test_custom_boxes_of_two_axes(self):
        boxes = [cut([9, 10], along(1, 2), is_even=False), cut([9, 10], along(0, 2), is_even=False)]
        self.check_signs(self.plan(Z2Z, [9, 10], boxes), Z2Z, [9, 10], [INPUT, OUTPUT], boxes)

    def test_two_plans_share_a_descriptor_as_in_gromacs(self):
        lengths = [7, 9, 10]
        field, spectrum = cut(lengths, along(0), is_real=True), cut([7, 9, 6], along(2))
        forward, backward = (self.plan(kind, lengths, [field, spectrum]) for kind in [R2C, C2R])
        descriptor = self.descriptor(forward, INPUT)
        data = Descriptor.from_address(descriptor).memory[0].data[0]
        modes = self.allocate(spectrum.poisoned(np.complex64).nbytes + 8)

        def step():
            cufft.XtExecDescriptor(forward, descriptor, descriptor, FORWARD)
            cuda.MemcpyAsync(modes, data, spectrum.poisoned(np.complex64).nbytes, 4, STREAM)
            cufft.XtExecDescriptor(backward, descriptor, descriptor, INVERSE)

        runs = [step] * 3
        if CAN_CAPTURE:
            graph = capture(STREAM, step)
            runs += [lambda: cuda.GraphLaunch(graph, STREAM)] * 2
        for run in runs:
            given, expected = R2C.problem(lengths, FORWARD)
            upload(data, field.holding(given, np.float32), STREAM)
            run()
            found = download(modes, spectrum.poisoned(np.complex64), STREAM)
            self.assert_near(spectrum.within(found), spectrum.of(expected))
            found = download(data, field.poisoned(np.float32), STREAM)
            self.assert_near(field.within(found), field.of(given) * given.size)

    def test_plain_pointers(self):
        plan, lengths, size = self.create(), [6, 7, 5], ctypes.c_size_t(99)
        cufft.XtSetSubformatDefault(plan, SHUFFLED, SLABS)
        cufft.SetAutoAllocation(plan, 0)
        cufft.MpMakePlan3d(plan, *lengths, C2C.code, WORLD, 0, ctypes.c_size_t())
        cufft.GetSize(plan, size)
        self.assertEqual(size.value, 0)
        cufft.SetWorkArea(plan, None)
        data, boxes = self.allocate(8 * 6 * 7 * 5), [cut(lengths, along(1)), cut(lengths, along(0))]
        for sign in C2C.signs:
            source, target = boxes[::-sign]
            given, expected = C2C.problem(lengths, sign)
            upload(data, source.holding(given, np.complex64))
            cufft.ExecC2C(plan, data, data, sign)
            self.assert_near(
                target.within(download(data, target.poisoned(np.complex64))), target.of(expected)
            )

    def assert_refused(self, code, text, name, *arguments):
        with Log() as log:
            self.assertEqual(cufft.status(name, *arguments), code, name)
        self.assertRegex(log.text, f"hyfft: error: .*{text}")

    def test_bad_plans_are_refused_on_every_rank(self):
        plan, size, lengths = self.create(), ctypes.c_size_t(), np.array([8, 8, 8], np.int32)
        self.assert_refused(NOT_IMPLEMENTED, "CUFFT_COMM_MPI", "MpAttachComm", plan, 1, None)
        self.assert_refused(INVALID_VALUE, "null", "MpAttachComm", plan, 0, None)
        self.assert_refused(INVALID_PLAN, "no communicator", "MakePlan3d", plan, 8, 8, 8, C2C.code, size)
        cufft.MpAttachComm(plan, 0, WORLD)
        self.assert_refused(INVALID_PLAN, "not made", "XtMalloc", plan, size, SLABS)
        self.assert_refused(INVALID_SIZE, "1 point", "MakePlan3d", plan, 8, 0, 8, C2C.code, size)
        self.assert_refused(INVALID_TYPE, "six types", "MakePlan3d", plan, 8, 8, 8, 0, size)
        self.assert_refused(NOT_IMPLEMENTED, "1-D", "MakePlan1d", plan, 8, C2C.code, 1, size)
        self.assert_refused(
            NOT_IMPLEMENTED, "batches", "MakePlanMany", plan, 3, lengths, 0, 1, 0, 0, 1, 0, C2C.code, 2, size
        )
        self.assert_refused(NOT_IMPLEMENTED, "cufftXtSetCallback", "XtSetCallback", plan, 0, 0, 0)
        self.assert_refused(NOT_IMPLEMENTED, "cufftMpCreateReshape", "MpCreateReshape", size)

        a, b = cut([8, 8, 8], along(0)), cut([8, 8, 8], along(1))
        b.upper[2] -= RANK == RANKS - 1
        cufft.XtSetDistribution(plan, 3, a.lower, a.upper, b.lower, b.upper, a.strides, b.strides)
        self.assert_refused(INVALID_VALUE, "2 axes", "MakePlan2d", plan, 8, 8, C2C.code, size)
        self.assert_refused(INVALID_VALUE, "gap", "MakePlan3d", plan, 8, 8, 8, C2C.code, size)
        self.assertEqual(cufft.status("MpAttachComm", 12345, 0, WORLD), INVALID_PLAN)

    def test_bad_calls_leave_a_plan_usable(self):
        lengths = [8, 8, 8]
        boxes = [cut(lengths, along(0), is_real=True), cut([8, 8, 5], along(1))]
        plan, other = self.plan(R2C, lengths, boxes), self.plan(C2C, [4, 4, 4])
        real, modes, small = (
            self.descriptor(plan, INPUT),
            self.descriptor(plan, OUTPUT),
            self.descriptor(other, SLABS),
        )
        self.assert_refused(INVALID_VALUE, "DISTRIBUTED_INPUT", "XtMalloc", plan, ctypes.c_size_t(), SLABS)
        self.assert_refused(INVALID_VALUE, "must be 5", "XtExecDescriptor", plan, modes, modes, FORWARD)
        self.assert_refused(INVALID_VALUE, "the plan needs", "XtExecDescriptor", plan, real, small, FORWARD)
        self.assert_refused(INVALID_VALUE, "cufftXtMalloc", "XtExecDescriptor", plan, real, None, FORWARD)
        self.assert_refused(INVALID_VALUE, "direction", "XtExecDescriptor", other, small, small, 0)
        self.assert_refused(INVALID_TYPE, "R2C", "XtExecDescriptorC2R", plan, real, real)
        self.assert_refused(INVALID_PLAN, "SubformatDefault", "ExecR2C", plan, 256, 256)
        self.assert_refused(INVALID_PLAN, "already made", "MpAttachComm", plan, 0, WORLD)
        self.assert_refused(NOT_IMPLEMENTED, "cufftXtMemcpy", "XtMemcpy", plan, real, modes, BETWEEN_DEVICES)
        self.check_signs(plan, R2C, lengths, [INPUT, OUTPUT], boxes)


def start_world():
    rank, ranks = ctypes.c_int(), ctypes.c_int()
    world.start_world.restype = ctypes.c_size_t
    return world.start_world(ctypes.byref(rank), ctypes.byref(ranks)), rank.value, ranks.value


if __name__ == "__main__":
    gpus = require_gpu()
    os.environ.update(HYFFT_LOG="warn", HYFFT_KERNELS="auto")
    world = ctypes.CDLL(os.environ["TEST_WORLD"], ctypes.RTLD_GLOBAL)
    WORLD, RANK, RANKS = start_world()
    cuda.SetDevice((RANK + 1) % gpus)  # not the GPU that hyfft would choose
    STREAM = make_stream()
    CAN_CAPTURE = gpus >= RANKS and "HYFFT_IPC_RANKS" not in os.environ

    class Result(unittest.TextTestResult):
        def stop(self):  # at the first failure; cleaning up would wait for the other ranks
            self.printErrors()
            os._exit(1)

    unittest.main(
        exit=False, failfast=True, testRunner=unittest.TextTestRunner(resultclass=Result, failfast=True)
    )
    world.end_world()
