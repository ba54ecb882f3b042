# cython: cdivision=True
"""What can be read off this interpreter about a burst: `counters.py`, with hooks.

Every hook adds a few instructions to the function that it stands before.
"""

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.object cimport PyObject
from cpython.pycapsule cimport PyCapsule_GetPointer
from cpython.ref cimport Py_XDECREF, Py_XINCREF
from libc.string cimport memcpy, memmove
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from dryrank.mpi.buffers.pin cimport Array

ctypedef void (*Dealloc)(PyObject *) noexcept
ctypedef int (*Assign)(PyObject *, PyObject *, PyObject *) noexcept
ctypedef PyObject *(*Vectorcall)(PyObject *, PyObject **, size_t, PyObject *) noexcept


cdef extern from "Python.h":
    ctypedef struct PyMemAllocatorEx:
        Malloc malloc
        Calloc calloc
        Realloc realloc

    ctypedef struct PyMappingMethods:
        Assign mp_ass_subscript

    ctypedef struct Type "PyTypeObject":
        PyMappingMethods *tp_as_mapping
        Dealloc tp_dealloc
        Py_ssize_t tp_vectorcall_offset

    Type PyFloat_Type

    ctypedef struct Code "PyCodeObject"

    ctypedef enum PyMemAllocatorDomain:
        PYMEM_DOMAIN_OBJ

    void PyMem_GetAllocator(PyMemAllocatorDomain, PyMemAllocatorEx *)
    void PyMem_SetAllocator(PyMemAllocatorDomain, PyMemAllocatorEx *)
    Type *Py_TYPE(PyObject *)
    Py_ssize_t PyVectorcall_NARGS(size_t)
    void *PyGILState_GetThisThreadState() nogil
    int PyCode_Addr2Line(Code *, int)
    void __builtin_prefetch(const void *, int) nogil


cdef extern from *:
    """
    #define READ_CLOCK clock_gettime
    #define WORK_CLOCK CLOCK_THREAD_CPUTIME_ID
    """


cdef extern from "traffic.h":
    const int FAULT_ELEMENTS
    double streamed
    bint is_sampling
    void reset_traffic(double, int)
    void begin_traffic(unsigned long long)
    double end_traffic(unsigned long long, unsigned long long, double, double, double, double, double)


cdef extern from "interpreter.h":
    int list_callers(Code **codes, int *offsets, int most)


cdef extern from "files.h":
    void open_files()
    void close_files()
    double newly_filed(double, bint)


cdef struct Block:
    char *start
    size_t size

cdef struct Line:
    PyObject *code
    int instruction
    unsigned long long number

cdef enum:
    LINES_KEPT = 1021
    DEFAULT_HANDLER = 306  # in NumPy's table of functions
    CALLERS = 3
    MOST_CALLERS = 64
    WORD = 8
    LINE = 64
    SMALLEST_LISTED = 2048
    LARGEST_LISTED = 2 << 20  # about what a core keeps to itself
    MOST_LISTED = 32
    LARGEST_CACHED = 6 << 20  # bytes of one operation's arrays
    WIDEST = 16  # element

cdef size_t made = 0, touched = 0, swept = 0, swept_before = 0
cdef Block[MOST_LISTED] listed  # smallest first
cdef size_t length = 0
cdef Line[LINES_KEPT] lines

cdef PyMemAllocatorEx python
cdef Handler numpy
cdef Handler *handler = NULL
cdef Type *ndarray = NULL
cdef Dealloc real_dealloc, real_drop_float = PyFloat_Type.tp_dealloc
cdef Assign real_assign
cdef Vectorcall real_call
cdef list ufuncs = []
cdef bint installed = False


def install():
    global installed
    cdef PyMemAllocatorEx counting
    PyFloat_Type.tp_dealloc = drop_float
    if not installed:
        installed = True
        PyMem_GetAllocator(PYMEM_DOMAIN_OBJ, &python)
        counting = python
        counting.malloc = new_object
        PyMem_SetAllocator(PYMEM_DOMAIN_OBJ, &counting)


def install_numpy(module):
    global handler, numpy, ndarray, real_dealloc, real_assign, real_call
    if handler is not NULL:
        return
    core = module._core._multiarray_umath
    handler = numpy_handler(module)
    numpy = handler[0]
    handler.malloc, handler.calloc, handler.free = new_data, new_zeros, free_data
    ndarray = <Type *> <PyObject *> core.ndarray
    real_dealloc, ndarray.tp_dealloc = ndarray.tp_dealloc, drop_array
    real_assign = ndarray.tp_as_mapping.mp_ass_subscript
    ndarray.tp_as_mapping.mp_ass_subscript = assign
    real_call = entry_of(core.add)[0]
    for value in vars(core).values():
        if isinstance(value, module.ufunc) and entry_of(value)[0] == real_call:
            ufuncs.append(value)
            entry_of(value)[0] = call_ufunc


cdef Handler *numpy_handler(module) except NULL:
    cdef void **table = <void **> PyCapsule_GetPointer(module._core._multiarray_umath._ARRAY_API, NULL)
    capsule = <object> (<PyObject **> table[DEFAULT_HANDLER])[0]
    return <Handler *> PyCapsule_GetPointer(capsule, "mem_handler")


def remove():
    global installed, handler, length
    cdef PyMemAllocatorEx present
    PyFloat_Type.tp_dealloc = real_drop_float
    PyMem_GetAllocator(PYMEM_DOMAIN_OBJ, &present)
    if installed and present.malloc == new_object:  # or else tracemalloc has come on top
        installed = False
        PyMem_SetAllocator(PYMEM_DOMAIN_OBJ, &python)
    if handler is not NULL:
        handler[0] = numpy
        handler = NULL
        ndarray.tp_dealloc = real_dealloc
        ndarray.tp_as_mapping.mp_ass_subscript = real_assign
    while ufuncs:
        entry_of(ufuncs.pop())[0] = real_call
    length = 0
    close_files()


def watch(double cache, int cores, bint files):
    reset_traffic(cache, cores)
    if files:
        open_files()


cdef Vectorcall *entry_of(ufunc) noexcept:
    cdef PyObject *address = <PyObject *> ufunc
    return <Vectorcall *> (<char *> address + Py_TYPE(address).tp_vectorcall_offset)


cdef void *new_object(void *context, size_t size) noexcept nogil:
    global made, touched
    made += 1
    if size >= SMALLEST_LISTED:
        touched += size // WORD
    return python.malloc(context, size)


cdef void drop_float(PyObject *number) noexcept:
    # Floats are used again without the allocator's knowledge.
    global made
    made += 1
    real_drop_float(number)


cdef void *new_data(void *context, size_t size) noexcept nogil:
    return note(numpy.malloc(context, size), size)


cdef void *new_zeros(void *context, size_t count, size_t size) noexcept nogil:
    return note(numpy.calloc(context, count, size), count * size)


cdef void *note(void *start, size_t size) noexcept nogil:
    global touched, length
    cdef size_t at = length
    touched += size // WORD
    if SMALLEST_LISTED <= size <= LARGEST_LISTED and at < MOST_LISTED:
        length = at + 1
        while at and listed[at - 1].size > size:
            listed[at] = listed[at - 1]
            at -= 1
        listed[at].start, listed[at].size = <char *> start, size
    return start


cdef void free_data(void *context, void *start, size_t size) noexcept nogil:
    global length
    cdef size_t at, count = length
    if size >= SMALLEST_LISTED:
        for at in range(count):
            if listed[at].start == start:
                memmove(&listed[at], &listed[at + 1], (count - at - 1) * sizeof(Block))
                length = count - 1
                break
    numpy.free(context, start, size)


cdef inline size_t size_of(PyObject *array) noexcept:
    cdef size_t size = 1
    cdef int axis
    for axis in range((<Array *> array).nd):
        size *= (<Array *> array).dimensions[axis]
    return size


cdef void count_elements(PyObject *array) noexcept:
    global touched
    touched += size_of(array)


cdef void count_fresh(size_t pages) noexcept:
    global touched
    touched += pages * FAULT_ELEMENTS


cdef size_t bytes_of(PyObject *given) noexcept:
    """Those that a sweep brings in: none again for a broadcast, and at most a line an element."""
    cdef Array *array = <Array *> given
    cdef size_t size = 1, step = LINE
    cdef int axis
    if given is NULL or Py_TYPE(given) != ndarray:
        return 0
    for axis in range(array.nd):
        if array.strides[axis] and array.dimensions[axis] != 1:
            size *= array.dimensions[axis]
            step = min(step, <size_t> abs(array.strides[axis]))
    return size * step


cdef bint overlaps(PyObject *one, PyObject *other) noexcept:
    """As a stencil's shifted views do, which come through the cache together."""
    if Py_TYPE(one) != ndarray or Py_TYPE(other) != ndarray:
        return False
    return <size_t> abs((<Array *> one).data - (<Array *> other).data) < bytes_of(one) // 8


cdef void count_sweep(PyObject **args, Py_ssize_t count, PyObject *result) noexcept:
    """In STREAM's terms. A store first fetches its line, so Triad moves four arrays and counts three."""
    global swept
    cdef size_t read = 0, written = bytes_of(result)
    cdef bint in_place = False
    cdef Py_ssize_t at
    for at in range(count - (count > 1 and args[count - 1] == result)):
        if not (at and overlaps(args[at - 1], args[at])):
            read += bytes_of(args[at])
            in_place |= args[at] == result
    if read + written * (not in_place) > LARGEST_CACHED:
        swept += (read + written * (2 - in_place)) // 4 * 3


cdef int assign(PyObject *array, PyObject *index, PyObject *value) noexcept:
    global swept
    cdef size_t moved = 2 * bytes_of(value)
    # After `a[1:] += b`, Python assigns the slice to itself, and NumPy copies nothing.
    if moved > LARGEST_CACHED and (<Array *> value).base != array:
        swept += moved // 8 * 9  # as in `count_sweep`
    return real_assign(array, index, value)


cdef void drop_array(PyObject *array) noexcept:
    # A slice is often all that tells how much work a compiled call was given.
    if (<Array *> array).base is not NULL:
        count_elements(array)
    real_dealloc(array)


cdef PyObject *call_ufunc(PyObject *ufunc, PyObject **args, size_t flags, PyObject *names) noexcept:
    global made
    cdef Py_ssize_t at
    cdef size_t before = touched
    made += 1
    for at in range(PyVectorcall_NARGS(flags)):
        if Py_TYPE(args[at]) == ndarray:
            count_elements(args[at])
    cdef PyObject *result = real_call(ufunc, args, flags, names)
    if touched - before > LARGEST_CACHED // 2 // WIDEST:
        count_sweep(args, PyVectorcall_NARGS(flags), result)
    return result


cdef double now() noexcept:
    cdef timespec reading
    clock_gettime(CLOCK_MONOTONIC, &reading)
    return reading.tv_sec + 1e-9 * reading.tv_nsec


cdef double objects() noexcept:
    return made


cdef double elements() noexcept:
    return touched


cdef void begin_stream(long long site) noexcept:
    global is_sampling, swept_before
    is_sampling, swept_before = False, swept
    begin_traffic(site | 1)


cdef double end_stream(
    long long start, long long end, double seconds, double objects, double elements, double held
) noexcept:
    return end_traffic(start | 1, end, seconds, objects, elements, swept - swept_before, held)


cdef double bytes_streamed() noexcept:
    return streamed


cdef double bytes_filed(double seconds, bint counts) noexcept:
    return newly_filed(seconds, counts)


cdef long long site() noexcept:
    return lines_of_callers(CALLERS, False)


cdef long long lines_of_callers(int most, bint by_call) noexcept:
    """`by_call` tells apart the calls on the innermost line."""
    cdef Code *codes[MOST_CALLERS]
    cdef int[MOST_CALLERS] offsets
    cdef unsigned long long number = 0
    cdef int at, count = list_callers(codes, offsets, min(most, <int> MOST_CALLERS))
    for at in range(count):
        number = number * 1000003 + line_of(<PyObject *> codes[at], offsets[at])
    return <long long> (number >> 2) + (offsets[0] if by_call and count else 0)


cdef unsigned long long line_of(PyObject *code, int instruction) noexcept:
    """A number for the file and line, the same in any process. Finding a line is a search."""
    cdef Line *line = &lines[(<size_t> code // 16 * 31 + instruction) % LINES_KEPT]
    cdef unsigned long long number
    if line.code == code and line.instruction == instruction:
        return line.number
    number = PyCode_Addr2Line(<Code *> code, instruction)
    for character in <str> (<object> code).co_filename:
        number = number * 8191 + ord(character)
    Py_XINCREF(code)
    Py_XDECREF(line.code)
    line.code, line.instruction, line.number = code, instruction, number
    return number


cdef void describe(long long *counts, int most) noexcept nogil:
    counts[0], counts[1], counts[2] = made, touched, swept
    # A library's own thread must not take the interpreter's lock, whose holder may wait for it.
    if most and PyGILState_GetThisThreadState() is not NULL:
        with gil:
            counts[3] = lines_of_callers(most, True)


cdef void warm_all() noexcept nogil:
    warm(LARGEST_LISTED)


def hooks():
    return <size_t> &describe, <size_t> &warm_all


cdef bytes exchange_arrays(bytes arrays):
    global length
    kept = PyBytes_FromStringAndSize(<char *> listed, length * sizeof(Block))
    length = len(arrays) // sizeof(Block)
    memcpy(listed, <char *> arrays, length * sizeof(Block))
    return kept


cdef void warm(double nbytes) noexcept nogil:
    cdef size_t count = 0, offset
    nbytes = min(nbytes, <double> LARGEST_LISTED)
    while count < length and listed[count].size <= nbytes:
        nbytes -= listed[count].size
        count += 1
    while count:
        count -= 1
        # Another rank may have freed the block since, and a prefetch cannot fault.
        offset = 0
        while offset < listed[count].size:
            __builtin_prefetch(listed[count].start + offset, 1)
            offset += LINE
