"""The size of a large run's page, and how long Chromium takes to load and redraw it.

python benchmarks/page.py [RANKS [STEPS]]
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import dryrank

DRAWN = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def stencil(steps):
    """Halo exchanges on a torus of ranks, with a band of extra work that moves."""
    from mpi4py import MPI

    sides = MPI.Compute_dims(MPI.COMM_WORLD.size, 2)
    grid = MPI.COMM_WORLD.Create_cart(sides, periods=[True, True])
    edge, halo, total = np.zeros(256), np.zeros(256), np.zeros(1)
    row, column = grid.coords
    for step in range(steps):
        dryrank.compute(1e-4 * (1 + (8 * row // sides[0] == step % 8) + column / sides[1]))
        for axis in (0, 1):
            for way in (1, -1):
                source, dest = grid.Shift(axis, way)
                grid.Sendrecv(edge, dest, recvbuf=halo, source=source)
        if step % 5 == 4:
            grid.Allreduce(MPI.IN_PLACE, total)


def main(ranks=16384, steps=10):
    run = dryrank.run(stencil, ranks, compute="off", args=[steps], profile=True)
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        path = Path(directory, "page.html")
        path.write_text('<!doctype html><meta charset="utf-8">' + run._repr_html_(), "utf-8")
        print(f"{ranks:,} ranks, {run.messages:,} messages: {path.stat().st_size / 1e6:.1f} MB")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        actions = {
            "load": lambda: page.goto(path.as_uri()),
            "zoom": page.get_by_label("Zoom in").click,
            "show detail": lambda: page.locator("[value=detail]").dispatch_event("click"),
            "zoom in detail": page.get_by_label("Zoom in").click,
        }
        for name, action in actions.items():
            began = time.perf_counter()
            action()
            page.evaluate(DRAWN)
            print(f"{name:15} {time.perf_counter() - began:.2f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
