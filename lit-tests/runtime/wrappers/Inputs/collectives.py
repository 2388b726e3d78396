import sys
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
assert world.allgather(world.rank) == [0, 1]
values = array("d", [1.0, 2.0])
count = 1 + world.rank if sys.argv[1] == "faulty" else 2
world.Allreduce(MPI.IN_PLACE, [values, count])
assert list(values) == [2.0, 4.0]
