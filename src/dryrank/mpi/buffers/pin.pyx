"""A hold on an object's contiguous bytes: `pin.py`, through the buffer protocol itself."""

from cpython.buffer cimport (
    PyBUF_FORMAT,
    PyBUF_ND,
    PyBUF_WRITABLE,
    PyBuffer_Release,
    PyObject_CheckBuffer,
    PyObject_GetBuffer,
)
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.object cimport Py_TYPE, PyObject, PyTypeObject
from cpython.ref cimport Py_INCREF, Py_XDECREF, Py_XINCREF
from libc.string cimport memmove, strcmp

Loops = tuple


cdef struct Element:
    Dtype *dtype
    Py_ssize_t size
    unsigned char code

cdef unsigned int PLAIN = 0x501  # in C order, aligned and writable
cdef unsigned int WARNS = 0x80000000U  # when it is written to

# NumPy spells out a format for every export, and compares it with those of earlier ones. So its
# answer is remembered, for the latest dtype of each letter.
cdef PyTypeObject *ndarray = NULL
cdef Element[256] elements


cdef inline bint _is_plain(Array *array) noexcept:
    return array.flags & (PLAIN | WARNS) == PLAIN


cdef void _remember(obj, Py_ssize_t size, unsigned char code) noexcept:
    global ndarray
    if ndarray is NULL and not strcmp(Py_TYPE(obj).tp_name, b"numpy.ndarray"):
        ndarray = Py_TYPE(obj)
    cdef Array *array = <Array *> <void *> obj
    if Py_TYPE(obj) is ndarray and _is_plain(array):
        Py_XINCREF(<PyObject *> array.dtype)
        Py_XDECREF(<PyObject *> elements[array.dtype.letter].dtype)
        elements[array.dtype.letter] = Element(array.dtype, size, code)


cdef inline bint _hold_array(Pin pin, obj) noexcept:
    cdef Array *array = <Array *> <void *> obj
    if Py_TYPE(obj) is not ndarray or not _is_plain(array):
        return False
    cdef Element *element = &elements[array.dtype.letter]
    if element.dtype is not array.dtype:
        return False
    cdef int axis
    pin.length, pin.code = element.size, element.code
    for axis in range(array.nd):
        pin.length *= array.dimensions[axis]
    Py_INCREF(obj)  # which is all that an export does to hold an array
    pin.held.obj, pin.held.buf = <void *> obj, array.data
    return True


cdef inline int _step(Walk *walk, long long offset, long long length) except -1:
    length = min(length, walk.left)
    if offset < 0 or offset > walk.length - length:
        raise IndexError("a run lies outside its memory")
    cdef char *target = walk.memory + offset if walk.unpacks else walk.packed
    cdef char *source = walk.packed if walk.unpacks else walk.memory + offset
    # With a length that it knows, the compiler needs no call.
    if length == 8:
        memmove(target, source, 8)
    elif length == 4:
        memmove(target, source, 4)
    else:
        memmove(target, source, length)
    walk.packed += length
    walk.left -= length


cdef int _walk(Walk *shared, long long offset, tuple loops, Py_ssize_t level) except -1:
    cdef long long count = 1, stride = 0, turn
    cdef Py_ssize_t run
    cdef Walk walk
    if level < len(loops):
        count, stride = <tuple> loops[level]
    if level + 1 < len(loops):
        for turn in range(count):
            if shared.left:
                _walk(shared, offset + turn * stride, loops, level + 1)
        return 0
    walk = shared[0]  # a copy, which can stay in registers
    for turn in range(count):
        for run in range(walk.count):
            if walk.left:
                _step(&walk, offset + turn * stride + walk.runs[2 * run], walk.runs[2 * run + 1])
    shared[0] = walk


cdef class Pin:
    def __dealloc__(self):
        if self.held.obj is not NULL:
            PyBuffer_Release(<Py_buffer *> &self.held)

    cdef bint pin(self, obj, bint writable) except -1:
        if _hold_array(self, obj):
            self.pinned = self.length > 0
            return self.pinned
        if not PyObject_CheckBuffer(obj):
            return False
        try:
            PyObject_GetBuffer(
                obj, <Py_buffer *> &self.held, PyBUF_ND | PyBUF_FORMAT | writable * PyBUF_WRITABLE
            )
        except (TypeError, ValueError, BufferError):
            return False
        self.length = self.held.len
        if self.held.format is not NULL and self.held.format[0] and not self.held.format[1]:
            self.code = self.held.format[0]
            _remember(obj, self.held.itemsize, self.code)
        self.pinned = self.length > 0
        return self.pinned

    cdef Py_ssize_t start(self) noexcept:
        return <size_t> self.held.buf

    cdef bytes head(self, long long length):
        return PyBytes_FromStringAndSize(<char *> self.held.buf, min(length, self.length))

    cdef int put(self, bytes data) except -1:
        memmove(self.held.buf, <char *> data, min(len(data), self.length))

    cdef int copy(self, Pin source, long long length) except -1:
        memmove(self.held.buf, source.held.buf, min(length, self.length, source.length))

    cdef int move(self, long long offset, Pin source, long long start, long long length) except -1:
        if min(offset, start, self.length - offset - length, source.length - start - length) < 0:
            raise IndexError("a run lies outside its memory")
        memmove(<char *> self.held.buf + offset, <char *> source.held.buf + start, length)

    cdef bytes gather(self, long long offset, bytes runs, tuple loops, long long length):
        cdef bytes packed = PyBytes_FromStringAndSize(NULL, length)
        cdef Walk walk = self._begin(runs, packed, length, False)
        _walk(&walk, offset, loops, 0)
        return packed

    cdef int scatter(
        self, long long offset, bytes runs, tuple loops, Pin source, long long start,
        long long length,
    ) except -1:
        if start < 0 or start > source.length - length:
            raise IndexError("a run lies outside its memory")
        cdef Walk walk = self._begin(runs, <char *> source.held.buf + start, length, True)
        _walk(&walk, offset, loops, 0)

    cdef Walk _begin(self, bytes runs, char *packed, long long length, bint unpacks) noexcept:
        cdef const long long *numbers = <const long long *> <char *> runs
        cdef char *memory = <char *> self.held.buf
        return Walk(memory, self.length, numbers, len(runs) // 16, packed, length, unpacks)


cpdef Pin pinned(memory):
    cdef Pin made = Pin.__new__(Pin)
    PyObject_GetBuffer(memory, <Py_buffer *> &made.held, 0)
    made.length = made.held.len
    return made


cpdef Py_ssize_t address_of(view) except? -1:
    cdef View described
    PyObject_GetBuffer(view, <Py_buffer *> &described, 0)
    cdef size_t address = <size_t> described.buf
    PyBuffer_Release(<Py_buffer *> &described)
    return address
