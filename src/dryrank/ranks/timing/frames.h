/* The user's innermost Python line, found from a signal's handler.
   The signal may come while a frame is half made, so the kernel does the reading: it cannot crash. */
#include "interpreter.h"

#define MOST_MARKS 16
#define DEEPEST_FRAME 200

static PyThreadState *sampled_thread;
static const char *marks[MOST_MARKS]; /* of files that are not the user's; ^ holds one to the start */

#if defined(__linux__) && defined(KNOWS_FRAMES)
#include <sys/uio.h>

static pid_t reader;

static int peek(const void *from, void *to, size_t nbytes) {
  struct iovec here = {to, nbytes}, there = {(void *)from, nbytes};
  return process_vm_readv(reader, &here, 1, &there, 1, 0) == (ssize_t)nbytes;
}

static int can_find_lines(void) {
  void *copy;
  reader = getpid();
  return peek(&sampled_thread, &copy, sizeof copy);
}

static int is_users(PyObject *file, struct sample *sample) {
  static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
  char *end = sample->where;
  for (Py_ssize_t at = 0; at < PyUnicode_GET_LENGTH(file); at++) {
    Py_UCS4 letter = PyUnicode_READ_CHAR(file, at);
    int more = (letter > 0x7F) + (letter > 0x7FF) + (letter > 0xFFFF); /* bytes of UTF-8 */
    if (end + 5 > sample->where + SAMPLE_BYTES) return 0;
    *end++ = leads[more] | letter >> 6 * more;
    while (more--) *end++ = 0x80 | (letter >> 6 * more & 0x3F);
  }
  *end = 0;
  sample->length = end - sample->where;
  for (const char **mark = marks; *mark; mark++)
    if (**mark == '^' ? !strncmp(sample->where, *mark + 1, strlen(*mark + 1)) : !!strstr(sample->where, *mark))
      return 0;
  return 1;
}

static int find_line(struct sample *sample) {
  _PyInterpreterFrame frame;
  if (!peek(&INNERMOST_OF(sampled_thread), &frame.previous, sizeof(void *))) return 0;
  for (int depth = 0; depth < DEEPEST_FRAME && frame.previous; depth++) {
    PyVarObject head;
    if (!peek(frame.previous, &frame, offsetof(_PyInterpreterFrame, localsplus))) return 0;
    PyCodeObject *code = CODE_OF(frame);
    if (frame.owner > FRAME_OWNED_BY_FRAME_OBJECT || !peek(code, &head, sizeof head)) continue;
    /* Once an object is freed, its count is nought or an address. */
    if (head.ob_base.ob_type != &PyCode_Type || Py_REFCNT(&head) <= 0 || Py_REFCNT(&head) >> 33) continue;
    Py_ssize_t offset = (char *)frame.instr_ptr - code->co_code_adaptive;
    if (offset < 0 || offset >= 2 * head.ob_size || !is_users(code->co_filename, sample)) continue;
    sample->line = PyCode_Addr2Line(code, (int)offset);
    return sample->line > 0;
  }
  return 0;
}
#else
static int can_find_lines(void) { return 0; }
static int find_line(struct sample *sample) { return 0; }
#endif
