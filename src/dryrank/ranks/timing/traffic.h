/* How many bytes a burst moves between the processor and memory. libmpi and counters.pyx share it.

   NumPy's hooks count the large arrays that a burst sweeps. For other work, Linux is told to forget
   which pages have been used, and is asked again afterwards. That takes milliseconds, so it is done
   for a few bursts of each kind, and the others go by those. Either figure is a lower bound. */
#include <fcntl.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define SHORTEST_STREAM 5e-5
#define FASTEST_STREAM 6e10 /* bytes a second. Pages that go by faster are only touched here and there. */
#define SLOWEST_STREAM 4e9
#define OBJECT_SECONDS 5e-7 /* a burst that makes objects this often is the interpreter's work */
#define FAULT_ELEMENTS 8192 /* what a page fault adds to the tally */
#define KINDS 509
#define TRIES 3
#define PAGE 4096
#define PROBE_PAGES 64

/* Bursts between the same two calls, with about the same tally */
static struct kind {
  uint64_t key;
  double bytes, seconds; /* of the latest sample */
  double unwatched;      /* the seconds of the latest other burst */
  double due;            /* seconds of such bursts until the next */
  int asked;             /* for so many */
} kinds[KINDS];

/* A kind that is due for a sample. Bursts of other kinds may begin at its site too. */
static struct wish {
  uint64_t site, key;
  int tries;
} wanted[KINDS];

static double cache_bytes;        /* that a rank has to itself; nought if traffic does not matter */
static double fastest, credit, sample_cost, page_cost;
static double streamed; /* by the latest burst */
static int is_sampling;

static double own_time(void) {
  struct timespec time;
  READ_CLOCK(WORK_CLOCK, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static void reset_traffic(double cache, int cores) {
  memset(kinds, 0, sizeof kinds);
  memset(wanted, 0, sizeof wanted);
  fastest = FASTEST_STREAM * cores;
  cache_bytes = cache, credit = 0.03, sample_cost = streamed = is_sampling = 0;
}

/* Changing their rights empties the TLB, without which the processor would not mark pages anew. */
static double time_to_touch(volatile char *probe) {
  struct timespec began, ended;
  mprotect((void *)probe, PROBE_PAGES * PAGE, PROT_READ);
  mprotect((void *)probe, PROBE_PAGES * PAGE, PROT_READ | PROT_WRITE);
  READ_CLOCK(CLOCK_MONOTONIC, &began);
  for (int at = 0; at < PROBE_PAGES; at++) (void)probe[at * (PAGE + 1)];
  READ_CLOCK(CLOCK_MONOTONIC, &ended);
  return (ended.tv_sec - began.tv_sec + 1e-9 * (ended.tv_nsec - began.tv_nsec)) / PROBE_PAGES;
}

/* Marking a page as used again holds up the burst, so this also finds what that costs. */
static void forget_pages(void) {
  static volatile char *probe;
  double began = own_time();
  if (!probe) {
    void *block = mmap(0, PROBE_PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (block == MAP_FAILED) return;
    probe = memset(block, 1, PROBE_PAGES * PAGE);
  }
  int file = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);
  is_sampling = file >= 0 && write(file, "1", 1) == 1;
  if (file >= 0) close(file);
  double cost = time_to_touch(probe);
  cost -= time_to_touch(probe);
  page_cost = cost < 0 ? 0 : cost > 1e-6 ? page_cost : cost;
  sample_cost = 2 * (own_time() - began); /* the reading takes as long */
  credit -= sample_cost;
}

static double size_after(const char *text, const char *name) {
  const char *at = strstr(text, name);
  return at ? 1024.0 * strtol(at + strlen(name), 0, 10) : 0;
}

/* The bytes of the pages used since then. What marking them has cost is taken off the seconds. */
static double used_pages(double *seconds) {
  char text[2048];
  int file = open("/proc/self/smaps_rollup", O_RDONLY | O_CLOEXEC);
  ssize_t length = file < 0 ? 0 : read(file, text, sizeof text - 1);
  if (file >= 0) close(file);
  text[length > 0 ? length : 0] = is_sampling = 0;
  double used = size_after(text, "Referenced:"), small = used - size_after(text, "AnonHugePages:");
  if (small > 0) *seconds = fmax(*seconds - small / PAGE * page_cost, *seconds / 3);
  return used;
}

static inline void begin_traffic(uint64_t site) {
  struct wish *wish = &wanted[site % KINDS];
  if (wish->tries && wish->site == site) wish->tries--, forget_pages();
}

static int is_stream(double bytes, double seconds) {
  return bytes > cache_bytes && bytes < fastest * seconds;
}

/* Set `streamed`, and return the seconds that the burst would have taken unwatched.
   `swept` is what is known otherwise, and `held` all that the rank has allocated. */
static double end_traffic(uint64_t from, uint64_t to, double seconds, double objects, double elements,
                          double swept, double held) {
  int was_sampled = is_sampling && seconds > SHORTEST_STREAM;
  is_sampling = 0;
  double measured = seconds, used = was_sampled ? used_pages(&seconds) : 0;
  streamed = swept = fmin(swept, 4 * fastest * seconds), credit += seconds / 10;
  if (seconds < SHORTEST_STREAM || held < cache_bytes || objects * OBJECT_SECONDS > seconds) return seconds;
  uint64_t key = ((from * 1000003 + to) * 64 + ilogb(objects + 64)) * 64 + ilogb(elements + 4096);
  struct kind *kind = &kinds[key % KINDS];
  if (kind->key != key) *kind = (struct kind){key, .due = fmax(1e-3, sample_cost / 2)};
  if (was_sampled) { /* More of its pages may have been small ones than `used_pages` could tell. */
    if (kind->unwatched) seconds = fmin(seconds, fmax(kind->unwatched, measured - used / PAGE * page_cost));
    used = fmin(used, held); /* the rest is libraries, whose pages other processes mark too */
    kind->bytes = is_stream(used, seconds) ? used : 0, kind->seconds = seconds;
    if (wanted[from % KINDS].key == key) wanted[from % KINDS].tries = 0;
  } else {
    kind->unwatched = seconds;
  }
  /* Noise does not change the bytes, but a burst of quite another length is other work. */
  double ratio = kind->seconds ? seconds / kind->seconds : 1;
  double paged = kind->bytes * (0.5 < ratio && ratio < 2 ? 1 : ratio);
  if (is_stream(paged, seconds)) streamed = fmax(swept, paged);
  kind->due -= seconds;
  if (kind->due < 0 && swept < SLOWEST_STREAM * seconds && credit > 0) {
    wanted[from % KINDS] = (struct wish){from, key, TRIES};
    kind->due = ldexp(fmax(sample_cost, seconds), 2 * kind->asked++) * (kind->seconds ? 4 : 0.5);
  }
  return seconds;
}
