"""A pool of workers. Requires: schwimmbad==0.4.2"""

from schwimmbad import MPIPool


def collatz(n):
    return 0 if n == 1 else 1 + collatz(3 * n + 1 if n % 2 else n // 2)


pool = MPIPool()  # an exit handler closes it
print(pool.map(collatz, range(1, 40)))
