"""Matrix × vector on an n × n mesh: broadcast down the columns, multiply, reduce along the rows.

python examples/models/mesh_matvec.py
"""

import numpy as np

import dryrank


def matvec(matrix, vector):
    """Each rank has one element of the matrix. The vector starts in row 0, and ends in column 0."""
    from mpi4py import MPI

    comm = MPI.COMM_WORLD
    row, column = divmod(comm.rank, len(vector))
    my_row, my_column = comm.Split(row, column), comm.Split(column, row)
    comm.Barrier()
    start = MPI.Wtime()

    element, total = np.array([vector[column] if row == 0 else 0.0]), np.zeros(1)
    my_column.Bcast(element, root=0)
    my_row.Reduce(matrix[row, column] * element, total, root=0)
    return total[0], start, MPI.Wtime()


def simulate(matrix, vector):
    """The product, and the time from the barrier's end."""
    n = len(vector)
    run = dryrank.run(matvec, n * n, machine=f"mesh:{n}x{n}", compute="off", args=[matrix, vector])
    totals, starts, ends = np.transpose(run.results)
    return totals[::n], ends.max() - starts.max()


if __name__ == "__main__":
    product, seconds = simulate(np.arange(16.0).reshape(4, 4), np.ones(4))
    print(f"{product} in {seconds * 1e6:.3f} µs")
