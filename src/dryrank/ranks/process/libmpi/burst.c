/* Measures what a rank does between two calls, and says where it calls from. */
#include "channel.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <string.h>
#include <sys/resource.h>

/* The processor's clock takes a system call to read. In less than this, the wall's will do. */
#define UNBROKEN 5e-5
#define MOST_UNREAD 64
#define DEEPEST 64
#define SHORTEST_WARMED 2e-5

extern void *__libc_stack_end;

/* A Python rank's: its tallies and site, and a way to bring its arrays back into the cache */
static void (*describe)(word *counts, int callers);
static void (*warm)(void);

static double began, banked, turn, longest_turn;
enum { MADE, TOUCHED, SWEPT, TALLIES, LINES = TALLIES }; /* what `describe` gives */
static word tallies[TALLIES], banked_tallies[TALLIES], filed;
int has_had_threads;
static int unread;

PUBLIC void dryrank_set_hooks(void *describing, void *warming) {
  describe = describing;
  warm = warming;
}

static double processor_time(void) { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

int is_python(void) { return describe != 0; }

void begin_burst(word woken_at) {
  if (!slot[MEASURED]) return;
  if (!banked) begin_stream();
  if (woken_at) {
    longest_turn = turn > longest_turn ? turn : 0.95 * longest_turn;
    turn = 0;
    if (warm && longest_turn > SHORTEST_WARMED) warm();
    wake_sampler(woken_at, longest_turn);
  }
  if (has_had_threads || ++unread > MOST_UNREAD || (woken_at && longest_turn > UNBROKEN)) {
    slot[MARK] = bits_of(processor_time());
    unread = 0;
  }
  take_stolen_time();
  began = read_clock(CLOCK_MONOTONIC);
}

double burst_so_far(void) {
  return slot[MEASURED] ? banked + read_clock(CLOCK_MONOTONIC) - began : 0;
}

double work_so_far(void) { return banked + processor_time() - real_of(slot[MARK]); }

/* Threads work side by side, so with them only the process's CPU time tells all. */
static void bank(void) {
  double stolen = take_stolen_time(), seconds = read_clock(CLOCK_MONOTONIC) - began;
  if (slot[HAS_HELPERS]) look_at_helpers();
  if (has_had_threads || seconds > UNBROKEN) {
    double now = processor_time(), used = now - real_of(slot[MARK]);
    seconds = has_had_threads || used < seconds ? used : seconds;
    slot[MARK] = bits_of(now);
    unread = 0;
    word faulted = take_faults();
    if (!slot[PAUSED]) banked_tallies[TOUCHED] += faulted;
  }
  word counts[TALLIES + 1] = {0};
  if (describe) describe(counts, 0);
  for (int at = 0; at < TALLIES; at++) {
    if (!slot[PAUSED]) banked_tallies[at] += counts[at] - tallies[at];
    tallies[at] = counts[at];
  }
  if (!slot[PAUSED] && seconds > stolen) banked += seconds - stolen;
  filed += take_filed(seconds);
}

void end_burst(volatile word *record) {
  if (slot[MEASURED]) bank();
  record[SECONDS] = bits_of(banked);
  record[OBJECTS] = banked_tallies[MADE];
  record[ELEMENTS] = banked_tallies[TOUCHED];
  record[STREAMED] = banked_tallies[SWEPT];
  record[FILED] = filed;
  record[SAMPLES] = samples_so_far();
  turn += banked;
  banked = filed = 0;
  memset(banked_tallies, 0, sizeof banked_tallies);
}

/* Leave what follows out of the rank's compute, or with a negative step take it in again. */
PUBLIC void dryrank_pause(int step) {
  if (!is_rank || !slot[MEASURED]) return;
  bank();
  __sync_fetch_and_add(&slot[PAUSED], step);
  begin_burst(0);
}

struct module {
  uintptr_t start, end, number;
};

static int find_module(struct dl_phdr_info *info, size_t size, void *data) {
  struct module *wanted = data;
  for (int at = 0; at < info->dlpi_phnum; at++) {
    uintptr_t start = info->dlpi_addr + info->dlpi_phdr[at].p_vaddr;
    uintptr_t end = start + info->dlpi_phdr[at].p_memsz;
    if (info->dlpi_phdr[at].p_type == PT_LOAD && start <= wanted->start && wanted->start < end) {
      *wanted = (struct module){start, end, 0};
      for (const char *letter = info->dlpi_name; *letter; letter++)
        wanted->number = wanted->number * 8191 + *letter;
      return 1;
    }
  }
  return 0;
}

/* A number for an address of code, the same wherever a process has loaded its module. */
static uint64_t portable(void *code, int *in_program) {
  static __thread struct module known[8] __attribute__((tls_model("initial-exec")));
  uintptr_t address = (uintptr_t)code;
  int at = 0;
  while (at < 8 && !(known[at].start <= address && address < known[at].end)) at++;
  if (at == 8) {
    struct module found = {address, address + 1, 0};
    dl_iterate_phdr(find_module, &found);
    memmove(known + 1, known, 7 * sizeof *known);
    known[at = 0] = found;
  }
  *in_program = !known[at].number; /* it alone has no name */
  return known[at].number + address - known[at].start;
}

word dryrank_backtrace(word *frames, word most) { return backtrace((void **)frames, most); }

extern char __ehdr_start[] __attribute__((visibility("hidden"))), _end[] __attribute__((visibility("hidden")));
static uintptr_t (*code_of)(void *), (*frame_below)(void *);

static int visit(void *context, word *found) {
  if (found[0]) return found[1] = frame_below(context), 1;
  char *code = (char *)code_of(context);
  if (code < __ehdr_start || code >= _end) found[0] = (word)code;
  return 0;
}

/* Where the call under way returns to, and the frame address of that function */
void find_caller(word *found) {
  void *unwinder = dlopen("libgcc_s.so.1", RTLD_NOW); /* which `backtrace` has loaded */
  if (!unwinder) return;
  int (*walk)(void *, void *) = dlsym(unwinder, "_Unwind_Backtrace");
  code_of = dlsym(unwinder, "_Unwind_GetIP");
  frame_below = dlsym(unwinder, "_Unwind_GetCFA");
  walk(visit, found);
}

word site_of(void *caller) {
  int in_program;
  uint64_t site = portable(caller, &in_program);
  word counts[TALLIES + 1] = {0};
  if (describe) describe(counts, DEEPEST);
  if ((own_lane()[IN_PYTHON] = counts[LINES] != 0)) {
    site = site * 1000003 + counts[LINES];
  } else if (in_program && !describe) { /* The depth of the stack tells apart most of the ways to one call. */
    uintptr_t depth = (char *)__libc_stack_end - (char *)__builtin_frame_address(0);
    site = site * 1000003 + (depth < 1 << 24 ? depth : 0);
  } else {
    void *frames[DEEPEST];
    for (int depth = backtrace(frames, DEEPEST); depth--;)
      site = site * 1000003 + portable(frames[depth], &in_program);
  }
  return site >> 2;
}
