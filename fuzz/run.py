"""Fuzz the readers: `python fuzz/run.py [SEED...] [libFuzzer's options]`, with atheris installed.

A reader may return a result or raise InputError. Anything else is a fault: each kind is printed
once, after the word FAULT and its input. Use the interpreted source (PYTHONPATH=src), since
compiled modules give no coverage.
"""

import random
import re
import sys
import tempfile
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["dryrank.formats", "dryrank.machine"]):
    import readers

    from dryrank import InputError

    for seed in readers.SEEDS:  # some modules are imported only when they are needed
        readers.read(seed)

WORDS = (b"nan", b"inf", b"1e999", b"1e-320", b"-1", b"0", b"9" * 20, "²".encode(), "٣".encode())


def mutate(data, max_size, seed):
    """Half the time, put an awkward word in place of a number, which keeps the syntax whole."""
    draw, numbers = random.Random(seed), list(re.finditer(rb"\d+", data))
    if not numbers or draw.random() < 0.5:
        return atheris.Mutate(data, max_size)
    start, end = draw.choice(numbers).span()
    return (data[:start] + draw.choice(WORDS) + data[end:])[:max_size]


def main():
    options = [word for word in sys.argv[1:] if word.startswith("-")]
    seeds = [seed for seed in readers.SEEDS if seed.name in sys.argv] or readers.SEEDS
    folder = Path(tempfile.mkdtemp(prefix="dryrank-fuzz-"))
    (corpus := folder / "corpus").mkdir()
    for number, seed in enumerate(seeds):
        (corpus / seed.name).write_bytes(bytes([number]) + seed.read_bytes())
    faults = set()

    def try_one(data):
        """The first byte chooses the format."""
        path = folder / seeds[data[0] % len(seeds) if data else 0].name
        path.write_bytes(data[1:])
        try:
            readers.read(path)
        except InputError:
            pass
        except Exception as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            if (kind := (type(error), last.filename, last.lineno)) not in faults:
                faults.add(kind)
                print(f"FAULT {path.name}: {data[1:]!r}\n{traceback.format_exc(-3)}", flush=True)

    usual = ["-max_total_time=60", "-max_len=1024", "-timeout=60", f"-artifact_prefix={folder}/"]
    atheris.Setup([sys.argv[0], *usual, *options, str(corpus)], try_one, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
