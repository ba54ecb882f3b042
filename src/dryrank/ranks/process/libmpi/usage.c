/* What a burst takes besides its time: the node's memory, the file system, and more cores. */
#include "channel.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define READ_CLOCK REAL(clock_gettime)
#define WORK_CLOCK CLOCK_PROCESS_CPUTIME_ID
#include "../../timing/files.h"
#include "../../timing/traffic.h"

#define WINDOW_SIGNAL (SIGRTMAX - 4)
#define FIRST_WINDOW 0.016
#define WINDOW 0.001 /* or as long as the kernel's tick */

static uint64_t from; /* the site at which the burst began */
static double statics, inherited;

static double held(void) { return statics + slot[HEAP_PEAK] - inherited; }

/* A compiled program may sweep its arrays many times in one burst, which its pages would not show.
   So a timer looks at short windows of a long burst, ever further apart. */
static timer_t timer;
static volatile int has_windows, is_open;
static volatile word bursts;
static volatile double opened, covered, rate, in_windows, watching;

static void ring_in(double seconds) {
  struct itimerspec times = {.it_value = {seconds, 1e9 * (seconds - (time_t)seconds)}};
  timer_settime(timer, 0, &times, 0);
}

static void on_window_signal(int number) {
  static word seen = -1;
  int error = errno;
  double began = own_time(), next = FIRST_WINDOW / 2, so_far = work_so_far() - watching;
  if (seen != bursts || is_in_call || slot[PAUSED] || held() < cache_bytes) {
    seen = bursts;
  } else if (is_open) {
    double seconds = began - opened, used = used_pages(&seconds);
    watching += began - opened - seconds;
    rate = is_stream(used, seconds) ? used / seconds : 0;
    in_windows += rate * (so_far - covered), covered = so_far, is_open = 0;
    next = fmax(so_far / 2, 8 * sample_cost);
  } else if (!is_sampling) {
    forget_pages();
    is_open = is_sampling, opened = own_time(), next = is_open ? WINDOW : 1;
  }
  watching += own_time() - began;
  ring_in(fmin(next, 2));
  errno = error;
}

static int add_statics(struct dl_phdr_info *info, size_t size, void *data) {
  for (int at = 0; at < info->dlpi_phnum; at++)
    if (info->dlpi_phdr[at].p_type == PT_LOAD && info->dlpi_phdr[at].p_flags & PF_W)
      statics += info->dlpi_phdr[at].p_memsz;
  return 0;
}

void start_usage(void) {
  reset_traffic(slot[CACHE], slot[CORES]);
  if (slot[COUNTS_FILES]) open_files();
  inherited = heap_size();
  if (!cache_bytes || is_python()) return;
  dl_iterate_phdr(add_statics, 0);
  struct sigaction action = {.sa_handler = on_window_signal, .sa_flags = SA_RESTART};
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = WINDOW_SIGNAL};
  event._sigev_un._tid = syscall(SYS_gettid);
  has_windows = !sigaction(WINDOW_SIGNAL, &action, 0) && !timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer);
  if (has_windows) ring_in(FIRST_WINDOW);
}

void begin_stream(void) {
  if (!is_sampling) begin_traffic(from);
}

/* The record has the burst's time, tallies and site; its STREAMED is what NumPy has swept. */
static void end_stream(word *record) {
  double seconds = real_of(record[SECONDS]), swept = record[STREAMED];
  uint64_t to = record[SITE] | 1;
  bursts++;
  if (watching) {
    if (is_open) used_pages(&seconds);
    seconds = fmax(seconds - watching, seconds / 3);
    if (covered) swept = fmax(1, in_windows + rate * fmax(0, seconds - covered)), ring_in(FIRST_WINDOW / 2);
    is_open = watching = covered = in_windows = 0;
  }
  record[SECONDS] = bits_of(end_traffic(from, to, seconds, record[OBJECTS], record[ELEMENTS], swept, held()));
  record[STREAMED] = streamed;
  from = to;
}

word take_filed(double seconds) { return newly_filed(seconds, !slot[PAUSED]); }

/* The threads that compiled code has started. Python's own mostly wait for one lock. */
#define MOST_HELPERS 512

enum { BY_HAND = 1, OPENMP, BLAS };

static struct helper {
  int kind; /* nought if there is none */
  clockid_t clock;
  double used;
} helpers[MOST_HELPERS];

static struct work {
  double pooled, by_hand, longest;
  int pool, is_blas, most_by_hand;
} work;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int places_used, by_hand;
static __thread struct helper *own __attribute__((tls_model("initial-exec")));

static void look_at(struct helper *helper) {
  double now = read_clock(helper->clock), seconds = now - helper->used;
  helper->used = now;
  if (helper->kind == BY_HAND) {
    work.by_hand += seconds, work.longest = fmax(work.longest, seconds);
    if (by_hand > work.most_by_hand) work.most_by_hand = by_hand;
  } else if (seconds > 0) {
    work.pooled += seconds, work.pool++, work.is_blas |= helper->kind == BLAS;
  }
}

int kind_of_thread(void *function) {
  Dl_info info;
  if (!slot[MEASURED] || slot[CORES] < 2 || !dladdr(function, &info) || !info.dli_fname) return 0;
  const char *name = strrchr(info.dli_fname, '/') ?: info.dli_fname;
  if (strstr(name, "blas")) return BLAS;
  if (strstr(name, "libgomp") || strstr(name, "libomp") || strstr(name, "libiomp")) return OPENMP;
  Dl_info python;
  void *interpreter = dlsym(RTLD_DEFAULT, "PyThread_start_new_thread");
  return interpreter && dladdr(interpreter, &python) && python.dli_fbase == info.dli_fbase ? 0 : BY_HAND;
}

void begin_helper(int kind) {
  pthread_mutex_lock(&mutex);
  int at = 0;
  while (at < MOST_HELPERS && helpers[at].kind) at++;
  if (at < MOST_HELPERS && !pthread_getcpuclockid(pthread_self(), &helpers[at].clock)) {
    own = &helpers[at], own->kind = kind, own->used = 0;
    if (at >= places_used) places_used = at + 1;
  }
  pthread_mutex_unlock(&mutex);
}

/* Counted by the thread that starts it, since here it may be over before the next has begun */
void count_helper(int kind, int step) {
  if (kind == BY_HAND) __sync_fetch_and_add(&by_hand, step);
  if (kind) slot[HAS_HELPERS] = 1;
}

void end_helper(int kind) {
  if (own && is_rank) {
    pthread_mutex_lock(&mutex);
    look_at(own);
    own->kind = 0;
    pthread_mutex_unlock(&mutex);
  }
  count_helper(kind, -1);
}

void look_at_helpers(void) {
  pthread_mutex_lock(&mutex);
  for (int at = 0; at < places_used; at++)
    if (helpers[at].kind) look_at(&helpers[at]);
  pthread_mutex_unlock(&mutex);
}

/* OpenBLAS starts no more threads than this computer has cores, whatever it is asked for. */
static int blas_threads(void) {
  const char *asked = getenv("OPENBLAS_NUM_THREADS") ?: getenv("OMP_NUM_THREADS");
  return asked && atoi(asked) > 0 ? atoi(asked) : slot[CORES];
}

/* How long so much CPU time of all the threads takes on the rank's cores. The first thread is taken
   to do a helper's share of the parallel work, and the rest of its own alone. */
static double on_cores(double seconds) {
  pthread_mutex_lock(&mutex);
  struct work done = work;
  work = (struct work){0};
  pthread_mutex_unlock(&mutex);
  double share = done.pool ? done.pooled / done.pool : 0, asked = done.pool + 1;
  if (done.by_hand) share = fmax(share, fmax(done.longest, done.by_hand / fmax(done.most_by_hand, 1)));
  double serial = fmax(0, seconds - done.pooled - done.by_hand - share);
  if (done.is_blas && !done.by_hand) share *= asked / fmax(asked, blas_threads());
  return fmin(seconds, serial + fmax(share, (seconds - serial) / slot[CORES]));
}

void finish_burst(word *record) {
  if (cache_bytes) end_stream(record);
  else record[STREAMED] = 0;
  if (slot[HAS_HELPERS]) record[SECONDS] = bits_of(on_cores(real_of(record[SECONDS])));
}

/* For the tally, since bursts of the same work may differ in how many pages they fault in */
word take_faults(void) {
  static word faults;
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  word more = usage.ru_minflt - faults;
  faults = usage.ru_minflt;
  return more < 16 ? 0 : more * FAULT_ELEMENTS; /* a few are anybody's */
}
