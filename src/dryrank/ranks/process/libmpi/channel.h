/* What the parts of libmpi share. Nothing here knows MPI's meaning, which is all dryrank's. */
#define _GNU_SOURCE
#include <stdint.h>
#include <time.h>

#include "layout.h"

typedef int64_t word;

#define PUBLIC __attribute__((visibility("default")))
/* Profiling tools define the MPI_ name themselves, and call the PMPI_ one. */
#define EXPORT(type, name, arguments)                           \
  PUBLIC type P##name arguments;                                \
  PUBLIC type name arguments __attribute__((weak, alias("P" #name))); \
  PUBLIC type P##name arguments
#define CALL(function, ...) dryrank_call(function, (word[]){__VA_ARGS__}, __builtin_return_address(0))
/* The C library's own version of a function that libmpi stands in for */
#define REAL(name)                                      \
  ({                                                    \
    static __typeof__(name) *real;                      \
    real ? real : (real = dlsym(RTLD_NEXT, #name));     \
  })

enum { SCALAR, SUBJECT, AMOUNT, PEER, TAG, POINTER, TEXT, INPUT, NEW_REQUEST };

struct function {
  const char *name;
  int count;
  struct {
    signed char kind, size, counted_by;
  } arguments[13];
};

extern const struct function dryrank_functions[];

extern volatile word *slot;  /* null until this process has attached */
extern int is_rank;          /* not in a child that a rank has forked */
extern __thread int is_in_call __attribute__((tls_model("initial-exec")));
extern int keeps_real_clocks; /* Python's own are made virtual instead */

static inline double real_of(word bits) {
  union { word bits; double value; } both = {bits};
  return both.value;
}

static inline word bits_of(double value) {
  union { double value; word bits; } both = {value};
  return both.bits;
}

word dryrank_call(int function, word *arguments, void *caller);
volatile word *own_lane(void);
double read_clock(clockid_t clock);
void wake_by_signal(void);

/* burst.c */
void begin_burst(word woken_at); /* a site, or 0 if the thread has not slept */
void end_burst(volatile word *record);
double burst_so_far(void);
double work_so_far(void); /* the CPU time of all threads together, to a millisecond */
extern int has_had_threads;
int is_python(void);
word site_of(void *caller);
void find_caller(word *found);
word dryrank_backtrace(word *frames, word most);

/* sampling.c */
struct sample;
int find_python_line(struct sample *sample);
void start_sampler(void);
void wake_sampler(word site, double longest);
void rest_sampler(void);
word samples_so_far(void);
double take_stolen_time(void);

/* heap.c */
word heap_size(void);

/* usage.c */
void start_usage(void);
void begin_stream(void);
word take_filed(double seconds);
word take_faults(void);
int kind_of_thread(void *function); /* nought if it is no helper */
void count_helper(int kind, int step);
void begin_helper(int kind);
void end_helper(int kind);
void look_at_helpers(void);
void finish_burst(word *record); /* once it has its site */

/* guard.c */
void guard_enter(void);
void guard_leave(void);
