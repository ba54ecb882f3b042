"""A loop split among threads that share memory. More threads than cores take turns.

python examples/models/level_2_shared_loop.py
"""

import threading

import dryrank

ITERATIONS, SECONDS_EACH = 48, 0.01


def squares(threads):
    table = [0] * ITERATIONS

    def part(first):
        for i in range(first, ITERATIONS, threads):
            table[i] = i * i
            dryrank.compute(SECONDS_EACH)

    team = [threading.Thread(target=part, args=[first]) for first in range(threads)]
    for thread in team:
        thread.start()
    for thread in team:
        thread.join()
    return table


def simulate(threads, cores=4):
    machine = dryrank.Machine("textbook", cores_per_rank=cores)
    return dryrank.run(squares, 1, machine=machine, compute="off", args=[threads])


if __name__ == "__main__":
    for threads in (1, 2, 4, 8):
        print(f"{threads} threads on 4 cores: {simulate(threads).time:.2f} s")
