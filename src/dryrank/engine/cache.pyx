"""Hints to the processor's cache: `cache.py`, for real."""

from cpython.object cimport Py_TYPE

cdef extern from *:
    """
    #if defined(__GNUC__)
    #define dryrank_prefetch(address) __builtin_prefetch((const void *) (address))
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
    """
    size_t last_frames "dryrank_last_frames" (size_t length) noexcept
    void prefetch "dryrank_prefetch" (size_t address) noexcept

cdef enum:
    LINE = 64
    LONGEST = 1024  # by then the processor has noticed the stream
    FRAMES = 320  # bytes: a function with some twenty variables


cpdef void fetch(obj) noexcept:
    cdef Py_ssize_t contents = len(<bytes> obj) if type(obj) is bytes else 0
    fetch_at(<size_t> <void *> obj, Py_TYPE(obj).tp_basicsize + contents)


cpdef void fetch_at(size_t address, long long length) noexcept:
    cdef size_t end = address + min(length, <long long> LONGEST)
    address -= address % LINE
    while address < end:
        prefetch(address)
        address += LINE


cpdef size_t innermost_frames() noexcept:
    return last_frames(FRAMES)


cpdef void fetch_frames(size_t frames) noexcept:
    if frames:
        fetch_at(frames, FRAMES)


cpdef void fetch_variables(size_t frames) noexcept:
    """Any word may be an address. None is followed, so a stale one does no harm."""
    cdef size_t word
    if frames:
        for word in (<size_t *> frames)[: FRAMES // sizeof(size_t)]:
            if 1 << 20 < word < <unsigned long long> 1 << 48:
                prefetch(word)
                prefetch(word + 48)
