ctypedef void *(*Malloc)(void *, size_t) noexcept nogil
ctypedef void *(*Calloc)(void *, size_t, size_t) noexcept nogil
ctypedef void *(*Realloc)(void *, void *, size_t) noexcept nogil

# Of NumPy's stable interface
cdef struct Handler:
    char name[127]
    unsigned char version
    void *context
    Malloc malloc
    Calloc calloc
    Realloc realloc
    void (*free)(void *, void *, size_t) noexcept nogil

cdef Handler *numpy_handler(module) except NULL
cdef double now() noexcept
cdef double objects() noexcept
cdef double elements() noexcept
cdef void count_fresh(size_t pages) noexcept
cdef long long site() noexcept
cdef bytes exchange_arrays(bytes arrays)
cdef void warm(double nbytes) noexcept nogil
cdef void begin_stream(long long site) noexcept
cdef double end_stream(
    long long start, long long end, double seconds, double objects, double elements, double held
) noexcept
cdef double bytes_streamed() noexcept
cdef double bytes_filed(double seconds, bint counts) noexcept
