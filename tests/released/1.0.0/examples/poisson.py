"""Solves -laplace(u) = f in a periodic cube, on any number of ranks: mpirun -n 2 python poisson.py"""

import numpy as np
from mpi4py import MPI

import hyfft

n = 32
context = hyfft.Context(MPI.COMM_WORLD, [hyfft.HOST] * 2)  # two parts on each rank, with NumPy's arrays
plan = hyfft.Plan(context, hyfft.Problem((n, n, n), scaling="backward", multipliers=["real"]), "float64")
f, u, green = plan.make_field(), plan.make_field(), plan.make_multiplier("real")  # an array for each part

for array, layout in zip(f, f.layouts, strict=True):
    x, y, z = (2 * np.pi / n * index for index in np.ogrid[layout.box.slices])
    array[...] = np.sin(x) * np.cos(2 * y) * np.sin(3 * z)

for array, layout in zip(green, green.layouts, strict=True):
    squares = sum(np.minimum(index, n - index) ** 2 for index in np.ogrid[layout.box.slices])
    array[...] = 1 / np.where(squares == 0, np.inf, squares)

plan.convolve(f, green, u)
assert all(np.allclose(14 * mine, given) for mine, given in zip(u, f, strict=True))
