import random

import pytest

from dryrank.errors import InputError
from dryrank.machine import units


@pytest.mark.parametrize(
    ("parse", "text", "value"),
    [
        (units.parse_time, "0.1us", 1e-7),
        (units.parse_time, " 2 µs ", 2e-6),
        (units.parse_time, "1e3ns", 1e-6),
        (units.parse_time, "0", 0),
        (units.parse_time_per_byte, "80ps/B", 8e-11),
        (units.parse_rate, "100Gb/s", 12.5e9),
        (units.parse_rate, "100GB/s", 100e9),
        (units.parse_rate, "40Mbit/s", 5e6),
        (units.parse_rate, "1GiBps", 2**30),
        (units.parse_size, "64KiB", 65536),
        (units.parse_size, "64kB", 64000),
        (units.parse_size, "0.5MiB", 2**19),
        (units.parse_frequency, "8M/s", 8e6),
    ],
)
def test_a_quantity_is_read_in_seconds_and_bytes(parse, text, value):
    assert parse(text) == value


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (units.parse_time, "2", "has no unit"),
        (units.parse_time, "2KiB", "is a size"),
        (units.parse_time, "2usec", "did you mean 'us'"),
        (units.parse_time, "-1us", "negative"),
        (units.parse_time, "nan", "is not a time"),
        (units.parse_time, "1e999s", "too large"),
        (units.parse_time_per_byte, "1GB/s", "is a rate"),
        (units.parse_rate, "0GB/s", "above zero"),
        (units.parse_rate, "1gb/s", "unknown unit"),
        (units.parse_size, "64kib", "did you mean 'KiB'"),
        (units.parse_size, "1.5B", "whole number of bytes"),
        (units.parse_count, "2.5", "whole number"),
        (units.parse_count, "0", "above zero"),
    ],
)
def test_a_wrong_quantity_is_refused_with_its_cause(parse, text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text)


def test_what_is_spelled_reads_back_to_four_digits():
    rng = random.Random(0)
    for _ in range(300):
        seconds, rate = 10 ** rng.uniform(-14, 5), 10 ** rng.uniform(-1, 14)
        size = rng.randrange(2000) << rng.randrange(40)
        assert units.parse_time(units.spell_time(seconds)) == pytest.approx(seconds, 1e-3, 0)
        assert units.parse_rate(units.spell_rate(rate)) == pytest.approx(rate, 1e-3)
        assert units.parse_size(units.spell_size(size)) == size
