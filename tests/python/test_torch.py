"""PyTorch's tracers, transforms and derivatives get right results from hyfft, or an error that names them."""

import functools
import io
import unittest
import warnings
from unittest import mock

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
    return fft.hfft(fft.ihfft(fft.fftshift(fft.irfftn(modes, None, (0, 2))), dim=1), 7).abs()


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

    def test_vmap_makes_one_call(self):
        a = tensor()
        with mock.patch.object(hyfft._torch, "transform", wraps=hyfft._torch.transform) as transform:
            self.assert_close(torch.vmap(hyfft.rfftn, 1, 1)(a), torch.fft.rfftn(a, dim=(0, 2)))
        self.assertEqual(transform.call_count, 1)
        nested = torch.vmap(torch.vmap(lambda line: hyfft.irfft(line, 9, 0)), 2)
        self.assert_close(nested(a), torch.fft.irfft(a, 9, 1).permute(2, 0, 1))

    def test_gradcheck_and_gradgradcheck(self):
        cases = [
            ((3, 4), {}),
            ((2, 3), {"s": (3, 5), "norm": "ortho"}),
            ((4, 2, 3), {"s": (4, 2), "axes": (2, 0), "norm": "forward"}),
            ((3,), {"s": (1,)}),
            ((2, 3), {"s": (3, 2, 4), "axes": (1, 0, 1)}),
        ]
        for name in ("fftn", "ifftn", "rfftn", "irfftn", "hfftn", "ihfftn"):
            for i, (shape, arguments) in enumerate(cases):
                with self.subTest(name=name, shape=shape):
                    is_real = name in ("rfftn", "ihfftn") or i == 1
                    a = tensor(shape, float if is_real else complex).requires_grad_()
                    function = functools.partial(getattr(hyfft, name), **arguments)
                    checks = {"fast_mode": True, "check_batched_grad": True}
                    torch.autograd.gradcheck(function, a, check_forward_ad=True, **checks)
                    torch.autograd.gradgradcheck(function, a, check_fwd_over_rev=True, **checks)

    def test_derivatives_under_torch_func_are_those_of_torch_fft(self):
        a, func = tensor((2, 3, 4)), torch.func

        def third_derivative(norm):
            b = a.clone().requires_grad_()
            value = norm(b)
            for _ in range(3):
                value = (torch.autograd.grad(value, b, create_graph=True)[0] * a).sum()
            return value

        for name, differentiate in {
            "grad": lambda norm: func.grad(norm)(a),
            "jvp": lambda norm: func.jvp(norm, (a,), (a.flip(0),))[1],
            "hessian": lambda norm: func.hessian(norm)(a),
            "jacfwd twice": lambda norm: func.jacfwd(func.jacfwd(norm))(a[:1]),
            "vmap of grad": lambda norm: torch.vmap(func.grad(norm))(torch.stack([a, a * a])),
            "grad of vmap": lambda norm: func.grad(lambda b: torch.vmap(norm)(b).sum())(a[None]),
            "outer grad": lambda norm: func.grad(lambda b: func.grad(lambda c: norm(b) * c.sum())(a).sum())(
                a
            ),
            "third": third_derivative,
        }.items():
            with self.subTest(name):
                ours, theirs = (
                    differentiate(lambda b, fft=fft: (chain(fft, b) ** 4).sum()) for fft in (hyfft, torch.fft)
                )
                torch.testing.assert_close(ours, theirs, rtol=1e-10, atol=1e-12 * theirs.abs().max().item())

    def test_a_trace_has_gradients(self):
        def gradient(function, shape=SIZE):
            a = tensor(shape, seed=1).requires_grad_()
            return torch.autograd.grad((function(a) ** 2).sum(), a)[0]

        def theirs(a):
            return chain(torch.fft, a)

        for name in ("jit.trace", "export", "compile"):
            with self.subTest(name):
                self.assert_close(
                    gradient(TRACERS[name](lambda a: chain(hyfft, a), tensor())), gradient(theirs)
                )
        dynamic = torch.compile(lambda a: chain(hyfft, a), fullgraph=True, dynamic=True, backend="aot_eager")
        for shape in (SIZE, (7, 11, 15)):
            self.assert_close(gradient(dynamic, shape), gradient(theirs, shape))
        self.assert_close(gradient(with_out), gradient(lambda a: torch.fft.fftn(a).abs()))

    def test_the_operators_agree_with_their_descriptions(self):
        for name in ("fftn", "ifftn", "rfftn", "irfftn"):
            arguments = tensor().swapaxes(0, 2).requires_grad_(), [5, 14], [0, 2]
            checks = "test_schema", "test_autograd_registration", "test_faketensor"
            torch.library.opcheck(getattr(torch.ops.hyfft, name).default, arguments, test_utils=checks)

    def test_tensors_that_are_more_than_their_memory(self):
        a = tensor(dtype=complex)
        for lazy in (
            a.conj(),
            a.conj().imag,
            torch._efficientzerotensor(SIZE, dtype=a.dtype, device=a.device),
        ):
            self.assert_close(hyfft.fftn(lazy), torch.fft.fftn(lazy.clone()))

    def test_out_loses_its_tangent(self):
        a, out = tensor(), tensor(dtype=complex)
        with forward_ad.dual_level():
            dual = hyfft.fftn(a, out=forward_ad.make_dual(out, out.clone()))
            self.assertFalse(forward_ad.unpack_dual(dual).tangent.any())

    def test_no_gradient_is_lost_where_none_is_recorded(self):
        a = tensor().requires_grad_()
        for mode in (torch.no_grad, torch.inference_mode):
            with mode():
                self.assert_close(hyfft.rfftn(a), torch.fft.rfftn(a))
                self.assert_close(with_out(a), torch.fft.fftn(a).abs())

    def test_a_result_of_a_transposed_tensor_may_be_changed_under_autograd(self):
        a, weight = tensor().transpose(0, -1), torch.ones((), device=tensor().device, requires_grad=True)
        with torch.no_grad():
            result = hyfft.fft(a)
        result.mul_(weight).real.sum().backward()
        self.assert_close(weight.grad, torch.fft.fft(a).real.sum().to(weight.dtype))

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
