cimport cython

cdef int MOST_WORDS, MOST_DIGITS, CAPITAL_A, CAPITAL_Z, SMALL_A
cdef int NEWLINE, SPACE, PLUS, MINUS, ZERO, NINE, COLON, OPEN, CLOSE


@cython.final
cdef class Words:
    cdef bytes text
    cdef Py_ssize_t at
    cdef public int line, first, end
    cdef long long[::1] starts, stops

    @cython.locals(text=bytes, at=Py_ssize_t, start=Py_ssize_t, count=int)
    cdef bint next_line(self) except -1
    cdef int count(self) noexcept
    @cython.locals(start=Py_ssize_t, at=Py_ssize_t)
    cdef bint spells(self, int index, bytes keyword) except -1
    cdef bint drop_suffix(self, int index, bytes letter) except -1
    cdef bytes raw(self, int index)
    cdef str word(self, int index)
    @cython.locals(start=Py_ssize_t, stop=Py_ssize_t, at=Py_ssize_t, negative=bint, value=cython.longlong)
    cdef long long number(self, int index, str what, long long lowest, long long highest) except *


cdef bint _is_plain(int byte) noexcept
cdef int _lower(int byte) noexcept
