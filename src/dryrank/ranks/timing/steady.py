# cython: cdivision=True, cpow=True
"""Charge a burst what bursts of the same work usually take.

A step ends with its slowest rank, so with one measurement each it would collect the worst of this
computer's noise. Bursts do the same work if they run between the same two calls and have about the
same tally. One that took longer than its like is believed only on evidence: many others did too,
its rank keeps doing so, or the excess is more than noise ever adds.
"""

from array import array
from math import e, log, log2

from dryrank.ranks.timing.delays import Delays
from dryrank.ranks.timing.pool import Pool
from dryrank.ranks.timing.spells import Spells

# A tally is in objects made. So many elements of arrays count as one, and every burst has a few.
ELEMENTS = 250.0
LEAST = 16.0
CLASSES = 6  # of tallies, to each doubling
EXPLAINS = 1e-7  # the most seconds that one unit of the tally can account for

# Two bursts of the same work differ by this share. Where the tally explains their time, more may
# be put down to where a rank's arrays happen to lie, and much more to a slow spell of the host.
ALIKE = 0.1
BY_LAYOUT = 0.2
BY_SPELL = 1.0
UNEVEN = 0.5  # within a spell that we know of, as a share of what it adds
COLD_LINES = 5e-7  # seconds that any burst may wait for memory
# The noise level is the delay that strikes so often a second. Longer ones are rarer by the square.
STRIKES = 100.0
LEAST_LEVEL, MOST_LEVEL = 3e-5, 2e-4
LEARNING = 0.1
LONGEST_DELAY = 6.0  # times the level
LONGEST_STALL = 5e-3  # of a virtual machine; too rare to assume unless the tally speaks for it
SLOWED = 0.05  # the chance that a burst is slow for no reason that we know
CROWD = 0.04  # a chance that seldom strikes one burst in ten
COINCIDENCE = 0.001
LEAST_WEIGHT, BY_TALLY = 0.04, 0.2  # shares of all the time that delays of one size may add
DISTRUST = 4.0  # of each delay that recurs. Below 1.8, those at random would add up to a habit.

# Once the engine or another program has had the core, the interpreter's code has left the cache.
# The next burst takes up to so much longer for each object, the one after half that, and so on.
COLD_OBJECT, COLDEST = 1e-5, 5e-4
COLD_BURSTS = 16

LONGEST_WARM_UP = 2e-3
DRIFT = 0.04  # of the host's speed from run to run, which no one run shows
UNREPEATED = 0.3  # the doubt about a measurement that stands alone

NO_BURSTS = Pool(1)


class Streak:
    """A rank's bursts at one place that were slow by a similar factor."""

    def __init__(self) -> None:
        self.chance = 1.0  # how often noise would do this to some rank
        self.visit = 0
        self.factor = 0.0


class Stretch:
    """The code between two calls."""

    def __init__(self, ranks: int, seconds: float, tally: float) -> None:
        self.ranks = ranks
        self.first_seconds, self.first_tally = seconds, tally
        self.spells, self.delays = Spells(), Delays(ranks)
        self.forget()
        self.visits = array("I")  # by rank
        self.chills = self.since_chill = 0  # the run's count at its latest burst; bursts since then
        self.streaks: dict[int, Streak] = {}

    def forget(self) -> None:
        self.pools: dict[tuple[int, int], Pool] = {}
        self.largest = self.latest = NO_BURSTS
        self.objects = self.elements = -1.0  # of the latest burst

    def pool(self, objects: float, elements: float) -> Pool:
        """The bursts of about this tally."""
        if objects != self.objects or elements != self.elements:
            size_class = _size_class(objects), _size_class(elements)
            if size_class not in self.pools:
                self.pools[size_class] = Pool(self.ranks)
            self.latest, self.objects, self.elements = self.pools[size_class], objects, elements
        if self.latest.count >= self.largest.count:
            self.largest = self.latest
        return self.latest

    def visit(self, rank: int) -> int:
        """Count a burst, and return how many the rank has had here."""
        if rank >= len(self.visits):
            room = max(self.ranks, 2 * rank)
            self.visits = array("I", bytes(self.visits).ljust(4 * room, b"\0"))
        self.visits[rank] += 1
        return self.visits[rank]


def tally_of(objects: float, elements: float) -> float:
    return objects + elements / ELEMENTS + LEAST


def _size_class(tally: float) -> int:
    return int(CLASSES * log2(tally / LEAST + 1))


class Steady:
    """One run's bursts."""

    def __init__(self, ranks: int) -> None:
        self.ranks = ranks
        self.reach = max(0.0, log(ranks / 10)) / 4
        self.stretches: dict[int, Stretch] = {}
        self.level = 2 * LEAST_LEVEL
        self.chills = 0  # how often something else has had the core for long
        self.pace = 1.0  # what a fixed piece of work takes at present
        self.charged = 0.0
        self.work = 0.0  # the sum of the tallies
        self.doubt = 0.0  # by how much that may move
        self.lone_doubt = 0.0  # the most that one burst adds
        self.warm_up = 0.0  # the part of `charged` that was for a first visit

    def charge(
        self, rank: int, where: int, seconds: float, objects: float, elements: float, alone: bool
    ) -> float:
        """`where` stands for the two calls. A rank is `alone` until it has waited for another."""
        elements /= ELEMENTS
        tally = objects + elements + LEAST
        stretch = self.stretches.get(where)
        if stretch is None:
            stretch = self.stretches[where] = Stretch(self.ranks, seconds, tally)
        if stretch.spells.has_ended(self.pace):
            stretch.forget()
        pool, visit = stretch.pool(objects, elements), stretch.visit(rank)
        seconds = stretch.spells.taken_out(pool, seconds, tally, self.pace)
        seconds = self._warmed(stretch, pool, seconds, objects, tally)
        rate = seconds / tally
        pool.add(rate, seconds)
        pool = self._model(stretch, pool, tally)
        usual = pool.usual
        explained = _explained(pool, tally)
        if pool.low > usual * (1 + ALIKE + BY_SPELL * explained):
            usual = pool.low  # the work itself has grown
        charge = usual * tally
        doubt = DRIFT + _scatter(pool) if pool.count > 2 else UNREPEATED
        self._learn(seconds - pool.median * tally, seconds)
        by_chance = rate / pool.low
        if rate * (1 + ALIKE + BY_LAYOUT * explained) < usual:
            charge = seconds
        elif seconds > charge * (1 + ALIKE) + COLD_LINES:
            streak = stretch.streaks.get(rank)
            if streak is not None and streak.visit == visit - 1:
                by_chance = min(by_chance, by_chance / streak.factor)
            charge = max(
                self._by_crowd(pool, seconds, tally, charge, explained, stretch.spells.slowdown),
                self._by_weight(stretch.delays, pool.low * tally, seconds, explained),
                self._by_habit(stretch, pool, rank, visit, seconds, tally),
                self._by_size(seconds, charge, explained),
            )
        stretch.delays.add(by_chance)
        doubt = min(doubt, UNREPEATED) * charge
        if visit == 1 and stretch.first_seconds > charge:
            # What the first rank paid to warm the code and the allocator, each real one pays.
            like_first = charge if alone else charge * max(1.0, stretch.first_tally / tally)
            extra = min(stretch.first_seconds - like_first, LONGEST_WARM_UP + explained * charge)
            if extra > 0:
                self.warm_up += extra
                charge += extra
                doubt += UNREPEATED * extra
        self.charged += charge
        self.work += tally
        self.doubt += doubt
        self.lone_doubt = max(self.lone_doubt, doubt)
        return charge

    def is_spent(self) -> bool:
        """Whether the run should end, as it repeats the work of one that was stopped."""
        return False

    def undisturbed(
        self, where: int, seconds: float, objects: float, elements: float
    ) -> tuple[float, float]:
        """A signal's delivery cannot be measured, so take off what makes its burst a usual one."""
        stretch = self.stretches.get(where)
        if stretch is None:
            return seconds, objects
        if 0 < objects - stretch.objects <= LEAST:
            objects = stretch.objects
        pool = stretch.pool(objects, elements / ELEMENTS)
        rate = (pool if pool.count > 2 else stretch.largest).median
        usual = rate * tally_of(objects, elements)
        return max(min(seconds, usual), seconds - LONGEST_DELAY * self.level), objects

    def _warmed(
        self, stretch: Stretch, pool: Pool, seconds: float, objects: float, tally: float
    ) -> float:
        """The first ranks of every step would otherwise look like slow ones."""
        stretch.since_chill = stretch.since_chill + 1 if stretch.chills == self.chills else 1
        stretch.chills = self.chills
        if stretch.since_chill > COLD_BURSTS or pool.count <= 2:
            return seconds
        most = min(COLD_OBJECT * objects, COLDEST) / stretch.since_chill
        return max(min(seconds, pool.low * tally * (1 + ALIKE)), seconds - most)

    def _model(self, stretch: Stretch, pool: Pool, tally: float) -> Pool:
        """A rare tally has few measurements, so it goes by the common one if that fits them."""
        largest = stretch.largest
        if largest.count < 8 * pool.count:
            return pool
        margin = 1 + ALIKE + BY_LAYOUT * _explained(largest, tally)
        if pool.count == 1:
            return largest if pool.usual * margin > largest.usual else pool
        return largest if 1 / margin < pool.usual / largest.median < margin else pool

    def _learn(self, delay: float, seconds: float) -> None:
        self.level *= 1 + LEARNING * ((delay > self.level) - min(1.0, STRIKES * seconds))
        self.level = min(max(self.level, LEAST_LEVEL), MOST_LEVEL)

    def _chance(self, usual: float, seconds: float) -> float:
        """That noise alone makes a burst take this long."""
        ratio, factor = self.level / (seconds - usual), usual / seconds
        return min(1.0, usual * STRIKES * ratio * ratio + SLOWED * factor**6)

    def _by_crowd(
        self, pool: Pool, seconds: float, tally: float, usual: float, explained: float, spell: float
    ) -> float:
        """If one burst in ten is slow, the work is uneven in a way that the tally misses."""
        high, upper = pool.high * tally, pool.upper * tally
        if high < usual * (1 + ALIKE + max(BY_SPELL * explained, UNEVEN * (spell - 1))):
            return usual
        if self._chance(usual, high) > CROWD * (1 - explained) + COINCIDENCE:
            return usual
        # The slowest of the ranks lies further out, by as much as the tail so far suggests.
        return min(seconds, high + (high - upper) * self.reach)

    def _by_weight(self, delays: Delays, usual: float, seconds: float, explained: float) -> float:
        """Few bursts may be slow, yet far more than noise would strike, and add much to the sum."""
        least = (LEAST_WEIGHT + BY_TALLY * explained) * (delays.bursts + 1)
        factor, most = seconds / usual, delays.count(1.0) + 1
        while factor > 2 and most * (factor - 1) > least:
            count = delays.count(factor) + 1
            expected = (delays.bursts + 1) * self._chance(usual, factor * usual)
            is_unlikely = count > 10 * expected and (e * expected / count) ** count < COINCIDENCE
            if count >= 2 and count * (factor - 1) > least and is_unlikely:
                return factor * usual
            factor /= 1 + ALIKE
        return 0.0

    def _by_size(self, seconds: float, usual: float, explained: float) -> float:
        """Take off the most that noise adds. That fades out, since noise is rarely so large."""
        noise = LONGEST_DELAY * self.level + ALIKE * usual
        noise += explained * explained * (LONGEST_STALL + BY_SPELL * usual)
        return min(seconds, usual + 2 * max(0.0, seconds - usual - noise))

    def _by_habit(
        self, stretch: Stretch, pool: Pool, rank: int, visit: int, seconds: float, tally: float
    ) -> float:
        """Noise seldom slows one rank again and again by the same amount."""
        others = pool.low * tally
        factor = seconds / others
        by_layout = (pool.median / pool.low * (1 + ALIKE + BY_LAYOUT) - 1) * _explained(pool, tally)
        if factor < 1 + max(ALIKE, by_layout):
            return 0.0
        streak = stretch.streaks.get(rank)
        if streak is None:
            streak = stretch.streaks[rank] = Streak()
        agreed = min(factor, streak.factor)
        chance = max(self._chance(others, seconds), stretch.delays.share(factor))
        anew = max(1.0, self.ranks * chance)
        if agreed:
            chance = max(self._chance(others, agreed * others), stretch.delays.share(agreed))
            again = DISTRUST * (visit - streak.visit) * chance
            if visit == streak.visit + 1:  # so that one in a row always counts for something
                again = min(again, chance**0.5)
            streak.chance = max(min(streak.chance * again, anew), COINCIDENCE / 10)
        else:
            streak.chance = anew
        streak.visit, streak.factor = visit, factor
        if streak.chance >= COINCIDENCE:
            return 0.0
        if factor > agreed and self._chance(agreed * others, seconds) > COINCIDENCE:
            streak.factor = min(factor, agreed * (1 + ALIKE / 2))  # noise may strike twice running
        return agreed * others

    def spread(self, time: float, waiting: float) -> float:
        """Waiting is for others' compute, so it moves with that. Communication does not."""
        if not self.charged:
            return 0.0
        measured = min(1.0, (self.charged + waiting) / (self.ranks * time))
        typical = min(self.doubt / self.charged * measured, self.doubt / time)
        return min(1.0, max(typical, self.lone_doubt / time))


def _scatter(pool: Pool) -> float:
    """How unsure the lower quartile is. A gap on one side only is uneven work, and no doubt."""
    below = 2 * (pool.low / pool.least - 1) if pool.count > 10 else 1.0
    return min(pool.median / pool.low - 1, below) / 2


def _explained(pool: Pool, tally: float) -> float:
    """The share of a burst's time that its tally can account for."""
    return min(1.0, EXPLAINS * (1 - LEAST / tally) / pool.usual)
