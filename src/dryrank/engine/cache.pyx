"""Hints to the processor's cache: `cache.py`, for real."""

from cpython.list cimport PyList_GET_ITEM, PyList_GET_SIZE
from cpython.object cimport Py_TYPE, PyObject

cdef extern from *:
    """
    #if defined(__GNUC__)
    /* Without the asm, GCC takes a function that only prefetches for one that does nothing. */
    #define dryrank_prefetch(address) \\
      ({ __builtin_prefetch((const void *) (address)); __asm__ volatile(""); })
    #else
    #define dryrank_prefetch(address) ((void) 0)
    #endif

    /* The last bytes in use of the stack of Python frames. They lie inside its current chunk. */
    static size_t dryrank_last_frames(size_t length) {
    #if PY_VERSION_HEX < 0x030F0000 && !defined(PYPY_VERSION)
      PyThreadState *thread = PyThreadState_Get();
      size_t chunk = (size_t) thread->datastack_chunk, top = (size_t) thread->datastack_top;
      return !chunk ? 0 : top - chunk < length ? chunk : top - length;
    #else
      return 0;
    #endif
    }

    static size_t dryrank_globals_table(void) {
    #if PY_VERSION_HEX < 0x030F0000 && !defined(PYPY_VERSION)
      PyObject *names = PyEval_GetGlobals();
      if (names && PyDict_Check(names)) return (size_t) ((PyDictObject *) names)->ma_keys;
    #endif
      return 0;
    }
    """
    size_t globals_table "dryrank_globals_table" () noexcept
    size_t last_frames "dryrank_last_frames" (size_t length) noexcept
    void prefetch "dryrank_prefetch" (size_t address) noexcept

cdef enum:
    LINE = 64
    LONGEST = 1024  # by then the processor has noticed the stream
    HEADER = 16  # the collector's, before an object
    MOST_ITEMS = 32
    # Usual sizes in bytes, since to ask an object for its own would be to wait for it
    ITEM = 256
    PART = 320
    VARIABLE = 48
    FRAMES = 320  # a function with some twenty variables


cpdef void fetch(obj) noexcept:
    cdef Py_ssize_t contents = len(<bytes> obj) if type(obj) is bytes else 0
    fetch_at(<size_t> <void *> obj - HEADER, HEADER + Py_TYPE(obj).tp_basicsize + contents)


cpdef void fetch_at(size_t address, long long length) noexcept:
    cdef size_t end = address + min(length, <long long> LONGEST)
    address -= address % LINE
    while address < end:
        prefetch(address)
        address += LINE


cpdef void fetch_items(list items) noexcept:
    cdef Py_ssize_t at
    for at in range(min(PyList_GET_SIZE(items), MOST_ITEMS)):
        fetch_at(<size_t> PyList_GET_ITEM(items, at) - HEADER, ITEM)


cpdef void fetch_parts(obj) noexcept:
    cdef size_t *fields = <size_t *> (<PyObject *> obj + 1)
    fetch_targets(fields, Py_TYPE(obj).tp_basicsize - sizeof(PyObject), PART)


cpdef size_t innermost_frames() noexcept:
    return last_frames(FRAMES)


cpdef size_t innermost_globals() noexcept:
    return globals_table()


cpdef void fetch_frames(size_t frames) noexcept:
    if frames:
        fetch_at(frames, FRAMES)


cpdef void fetch_variables(size_t frames) noexcept:
    if frames:
        fetch_targets(<size_t *> frames, FRAMES, VARIABLE)


cdef inline void fetch_targets(size_t *words, size_t nbytes, size_t each) noexcept:
    """Any word may be an address. None is read from, so a false or stale one does no harm."""
    cdef size_t word, line
    for word in words[: nbytes // sizeof(size_t)]:
        if 1 << 20 < word < <unsigned long long> 1 << 48:
            for line in range((each + LINE - 1) // LINE):
                prefetch(word + line * LINE)
            prefetch(word + each - 1)
