/* The interpreter's own frames, whose layout differs between versions. */
#pragma once

#if PY_VERSION_HEX < 0x030F0000 && !defined(Py_GIL_DISABLED)
#define KNOWS_FRAMES
#ifndef Py_BUILD_CORE
#define Py_BUILD_CORE 1
#endif
#if PY_VERSION_HEX >= 0x030E0000
#include "internal/pycore_interpframe_structs.h"
#define CODE_OF(frame) (PyCodeObject *)((frame).f_executable.bits & ~(uintptr_t)3)
#elif PY_VERSION_HEX >= 0x030D0000
#include "internal/pycore_frame.h"
#define CODE_OF(frame) (PyCodeObject *)(frame).f_executable
#else
#include "internal/pycore_frame.h"
#define CODE_OF(frame) (frame).f_code
#define instr_ptr prev_instr
#endif
#if PY_VERSION_HEX >= 0x030D0000
#define INNERMOST_OF(thread) (thread)->current_frame
#else
#define INNERMOST_OF(thread) (thread)->cframe->current_frame
#endif

/* List this thread's code objects and offsets, innermost first. The public way makes an object of
   each frame, which costs more than a short burst, and some of it when the rank's function returns. */
static inline int list_callers(PyCodeObject **codes, int *offsets, int most) {
  int count = 0;
  for (_PyInterpreterFrame *at = INNERMOST_OF(PyThreadState_Get()); at && count < most; at = at->previous) {
    if (at->owner > FRAME_OWNED_BY_FRAME_OBJECT || !PyCode_Check(CODE_OF(*at))) continue;
    codes[count] = CODE_OF(*at);
    offsets[count] = (char *)at->instr_ptr - codes[count]->co_code_adaptive;
    count++;
  }
  return count;
}
#else
static inline int list_callers(PyCodeObject **codes, int *offsets, int most) {
  int count = 0;
  for (PyFrameObject *at = PyEval_GetFrame(); at && count < most; count++) {
    codes[count] = PyFrame_GetCode(at), offsets[count] = PyFrame_GetLasti(at);
    Py_DECREF(codes[count]); /* they are running, so the interpreter holds them too */
    at = PyFrame_GetBack(at);
    Py_XDECREF(at);
  }
  return count;
}
#endif
