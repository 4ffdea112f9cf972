"""PyTorch's tracers, transforms and derivatives get right results from hyfft, or an error that names them."""

import io
import unittest
import warnings

import numpy as np

import hyfft
from hyfft import Halo, HaloProblem, Layout, Plan, PmeProblem, PmeSolver, Problem, Reshape, ReshapeProblem
from support import NAMES, TestCase, alone, one_rank, random, to_library, to_numpy, use_devices

if "torch" in NAMES:
    import torch
    from torch._subclasses import FakeTensorMode
    from torch.autograd import forward_ad
    from torch.fx.experimental.proxy_tensor import make_fx

SIZE = (8, 10, 12)
needs_torch = unittest.skipUnless("torch" in NAMES, "it needs PyTorch")


def tensor(shape=SIZE, dtype=float, seed=0):
    return to_library(torch, random(shape, dtype, seed))


def chain(fft, a):
    modes = fft.ifftn(fft.fftn(fft.rfftn(a), (5, 9), (0, 1), "ortho") * 2)
    return fft.irfftn(modes, None, (0, 2)).abs()


def with_out(a):
    out = torch.empty_like(a, dtype=torch.complex128)
    hyfft.fftn(a, out=out)
    return out.abs()


def jit_trace(function, example):
    torch.jit.save(torch.jit.trace(function, example, check_trace=False), saved := io.BytesIO())
    return torch.jit.load(io.BytesIO(saved.getvalue()))


def export(function, example):
    module = type("Module", (torch.nn.Module,), {"forward": lambda _, a: function(a)})
    return torch.export.export(module(), (example,)).module()


TRACERS = {
    "jit.trace": jit_trace,
    "make_fx": lambda function, example: make_fx(function)(example),
    "make_fx before dispatch": lambda function, example: make_fx(function, pre_dispatch=True)(example),
    "make_fx with symbols": lambda function, example: make_fx(function, tracing_mode="symbolic")(example),
    "export": export,
    "compile": lambda function, _: torch.compile(function, fullgraph=True, backend="aot_eager"),
    "functionalize": lambda function, _: torch.func.functionalize(function),
}


class TorchCase(TestCase):
    def setUp(self):
        use_devices(self, 1)
        ignored = warnings.catch_warnings()  # of deprecation, and of speed
        ignored.__enter__()
        self.addCleanup(ignored.__exit__)
        warnings.simplefilter("ignore")

    def assert_is_noticed(self, written, write):
        """Backward needs the values that `write` replaces."""
        loss = (torch.ones_like(written, requires_grad=True) * written).abs().sum()
        write()
        with self.assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
            loss.backward()


@one_rank
@needs_torch
class Functions(TorchCase):
    def test_a_trace_transforms_new_values(self):
        for seed, (name, trace) in enumerate(TRACERS.items(), 1):
            with self.subTest(name):
                a = tensor(seed=seed)
                traced = trace(lambda a: chain(hyfft, a), tensor())
                self.assert_close(traced(a), chain(torch.fft, a))
                self.assert_close(trace(with_out, tensor())(a), torch.fft.fftn(a).abs())

    def test_a_trace_transforms_another_shape(self):
        def function(a):
            return hyfft.irfftn(hyfft.rfftn(a), (a.shape[1], a.shape[2]), (1, 2))

        a = tensor((3, 7, 5))
        self.assert_close(torch.fx.symbolic_trace(function)(a), expected := function(a))
        for name in ("jit.trace", "make_fx with symbols"):
            self.assert_close(TRACERS[name](function, tensor())(a), expected)

    def test_tensors_without_values(self):
        with FakeTensorMode():
            fake = chain(hyfft, torch.empty(SIZE))
        meta, expected = chain(hyfft, torch.empty(SIZE, device="meta")), chain(torch.fft, torch.zeros(SIZE))
        for result in (fake, meta):
            self.assertEqual((result.shape, result.dtype), (expected.shape, expected.dtype))

    def test_vmap(self):
        a = tensor()
        self.assert_close(torch.vmap(hyfft.rfftn, 1, 1)(a), torch.fft.rfftn(a, dim=(0, 2)))

    def test_derivatives_are_refused(self):
        def norm(a):
            return hyfft.fftn(a).abs().sum()

        a, out = tensor(), tensor(dtype=complex)
        for differentiate in (
            lambda: norm(tensor().requires_grad_()),
            lambda: torch.func.grad(norm)(a),
            lambda: torch.vmap(torch.func.grad(norm))(a),
            lambda: torch.func.grad(lambda b: torch.vmap(norm)(b).sum())(a),
            lambda: torch.func.grad(lambda b: torch.func.grad(lambda c: norm(b) * c.sum())(a).sum())(a),
            lambda: torch.jit.trace(norm, a)(tensor().requires_grad_()),
            lambda: hyfft.fftn(a, out=tensor(dtype=complex).requires_grad_()),
        ):
            with self.assertRaisesRegex(Exception, "records no gradients"):
                differentiate()
        with self.assertRaisesRegex(ValueError, "forward-mode"):
            torch.func.jvp(norm, (a,), (a,))
        with forward_ad.dual_level():
            for arguments in ({}, {"out": out}):
                with self.assertRaisesRegex(ValueError, "forward-mode"):
                    hyfft.fftn(forward_ad.make_dual(a, a), **arguments)
            dual = hyfft.fftn(a, out=forward_ad.make_dual(out, out.clone()))
            self.assertFalse(forward_ad.unpack_dual(dual).tangent.any())

    def test_no_gradient_is_lost_where_none_is_recorded(self):
        a = tensor().requires_grad_()
        for mode in (torch.no_grad, torch.inference_mode):
            with mode():
                self.assert_close(hyfft.rfftn(a), torch.fft.rfftn(a))
                self.assert_close(with_out(a), torch.fft.fftn(a).abs())

    def test_out_over_a_saved_tensor(self):
        out = tensor(dtype=complex)
        self.assert_is_noticed(out, lambda: hyfft.fftn(tensor(dtype=complex), out=out))


def calls(a, b):
    """Each kind of call that reads `a` and writes `b`, with its plan made."""
    context, layouts = alone(), [Layout.of(a)]
    plan = Plan(context, Problem(SIZE, layouts, layouts, kinds=("dct2",) * 3, multipliers=["real"]), float)
    multiplier = plan.make_multiplier("real", torch)
    reshape = Reshape(context, ReshapeProblem(SIZE, layouts, layouts), float)
    halo = Halo(context, HaloProblem(SIZE, layouts, [layouts[0].box]), float)
    solver = PmeSolver(context, PmeProblem(SIZE, layouts), float)
    solver.set_ewald(np.eye(3), 2.0)
    return [
        plan.forward,
        plan.backward,
        lambda a, b: plan.convolve(a, multiplier, b),
        reshape.forward,
        lambda _, b: halo.fill(b),
        lambda _, b: halo.add(b),
        solver.solve,
        solver.solve_and_sum,
    ]


@one_rank
@needs_torch
class Plans(TorchCase):
    def test_a_write_to_a_saved_tensor_is_noticed(self):
        a, b = tensor(), tensor()
        for call in calls(a, b):
            self.assert_is_noticed(b, lambda call=call: call(a, b))
        self.assertEqual(a._version, 0)

        plan = Plan(alone(), Problem(SIZE, overwrite_input=True), float)
        self.assert_is_noticed(a, lambda: plan.forward(a, plan.make_spectrum(torch)))

        plan = Plan(alone(), Problem(SIZE, in_place=True), float)
        spectrum = plan.make_spectrum(sharing=(field := plan.make_field(torch)))
        self.assert_is_noticed(field[0], lambda: plan.forward(field, spectrum))

    def test_a_tangent_is_refused(self):
        a, b = tensor(), tensor()
        with forward_ad.dual_level():
            for call in calls(a, b):
                with self.assertRaisesRegex(ValueError, "forward-mode"):
                    call(forward_ad.make_dual(a, a), forward_ad.make_dual(b, b))
            with self.assertRaisesRegex(ValueError, "forward-mode"):
                PmeSolver(alone(), PmeProblem(SIZE), float).set_ewald(
                    forward_ad.make_dual(torch.eye(3), torch.eye(3)), 2.0
                )

    def test_a_trace_is_refused(self):
        a, b = tensor(), tensor()

        def function(a):
            call(a, result := torch.empty_like(a))
            return result

        for call in calls(a, b)[::3]:  # noqa: B007
            for name, trace in TRACERS.items():
                if name != "compile":
                    with self.subTest(name), self.assertRaisesRegex(ValueError, "a plan's call"):
                        trace(function, a)(a)
            with self.assertRaisesRegex(ValueError, "vmap"):
                torch.vmap(function)(tensor((2, *SIZE)))
        with FakeTensorMode(), self.assertRaisesRegex(ValueError, "FakeTensor"):
            function(torch.empty(SIZE, dtype=torch.float64))

    def test_compile_calls_the_plan_between_its_graphs(self):
        plan = Plan(alone(), SIZE, complex)

        @torch.compile(backend="aot_eager")
        def function(a):
            plan.forward(a * 2, spectrum := torch.empty_like(a))
            return spectrum + 1

        for seed in range(3):
            a = tensor(dtype=complex, seed=seed)
            self.assert_close(function(a), np.fft.fftn(to_numpy(a) * 2) + 1)
