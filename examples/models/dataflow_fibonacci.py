"""A recursive dataflow graph. Tagged tokens let both calls, and all of theirs, run at once.

python examples/models/dataflow_fibonacci.py
"""

from operator import add, lt, sub

import dryrank

fibonacci = dryrank.DataflowGraph()
n = fibonacci.input("n")
small = fibonacci.apply(lt, n, 2)
base, larger = fibonacci.switch(small, n)
calls = [fibonacci.call(fibonacci, fibonacci.apply(sub, larger, k)) for k in (1, 2)]
fibonacci.output(fibonacci.merge(small, base, fibonacci.apply(add, *calls)))

if __name__ == "__main__":
    for ranks in (1, 16):
        print(dryrank.dataflow(fibonacci, ranks, inputs={"n": 12}), end="\n\n")
