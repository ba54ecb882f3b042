"""Map, filter, scan and reduce on a distributed list. Requires: mpi-list==0.4.0"""

from mpi_list import Context

context = Context()
squares = context.iterates(30).map(lambda n: n * n).filter(lambda n: n % 3)
sums = squares.scan(lambda a, b: a + b)
print(context.rank, squares.len(), squares.E, sums.collect())
