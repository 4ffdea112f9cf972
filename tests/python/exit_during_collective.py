"""All ranks end with status 0, although a daemon thread of rank 0 waits for the others in a transform."""

import threading
import time

from mpi4py import MPI

import hyfft

plan = hyfft.Plan(hyfft.Context(MPI.COMM_WORLD, [hyfft.HOST]), (8, 8, 8), complex)
arrays = plan.make_field(), plan.make_spectrum()
if MPI.COMM_WORLD.rank == 0:
    threading.Thread(target=plan.forward, args=arrays, daemon=True).start()
    time.sleep(0.2)
else:
    threading.Thread(target=lambda held=plan: threading.Event().wait(), daemon=True).start()  # keeps its plan
