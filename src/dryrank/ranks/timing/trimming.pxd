from libc.stdint cimport int64_t

cdef enum:
    UNPLACED = 0

cdef int64_t place(size_t rank, char *start, int64_t size) noexcept
cdef void release(size_t rank, int64_t at, int64_t size) noexcept
