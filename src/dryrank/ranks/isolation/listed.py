"""What ranks that share an interpreter may use.

A name is listed if it keeps no state of a process's, or if `shared/state/` keeps that state apart.
"""

import sys


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# With all that is in them, but for the exceptions below
WHOLE = _words(
    """__future__ abc argparse array ast atexit base64 binascii bisect builtins bz2 cmath
    collections concurrent configparser contextlib contextvars copy csv dataclasses datetime decimal
    difflib enum errno fnmatch fractions functools getopt glob graphlib gzip hashlib heapq inspect
    io itertools json keyword logging lzma math mmap numbers operator optparse pathlib pickle
    platform pprint queue random re reprlib secrets shlex shutil stat statistics string struct
    tarfile tempfile textwrap threading time timeit tomllib traceback types typing unicodedata
    unittest uuid warnings weakref zipfile zlib
    dryrank mpi4py numpy pytest scipy"""
)
# With only these names, and their constants
IN_PART = {
    "asyncio": _words(
        """Barrier CancelledError Condition Event Future Lock Queue Semaphore Task TaskGroup
        TimeoutError as_completed create_task current_task ensure_future gather run shield sleep
        timeout to_thread wait wait_for"""
    ),
    # `collect` would run one rank's finalizers in another's turn, or take quadratic time.
    "gc": _words("disable enable get_threshold isenabled set_threshold"),
    "os": _words(
        """DirEntry PathLike access chdir chmod close cpu_count curdir devnull dup dup2 environ
        environb error fdatasync fdopen fsdecode fsencode fspath fstat fsync ftruncate getcwd getenv
        getpid getuid isatty linesep link listdir lseek lstat makedirs mkdir name open pardir path
        pathsep pread process_cpu_count pwrite read readlink remove removedirs rename replace rmdir
        scandir sched_getaffinity sep stat strerror symlink sysconf truncate umask uname unlink
        urandom utime walk write"""
    ),
    "socket": _words("gethostname"),
    "sys": _words(
        """__excepthook__ __stderr__ __stdin__ __stdout__ _getframe argv byteorder
        dont_write_bytecode exc_info excepthook exception executable exit flags float_info
        getdefaultencoding getrecursionlimit getrefcount getsizeof hexversion implementation
        int_info intern maxsize modules path platform prefix set_int_max_str_digits
        setrecursionlimit stderr stdin stdout tracebacklimit version version_info"""
    ),
}
_EXCEPT = {
    "builtins": "__import__ breakpoint eval exec",
    "concurrent": "interpreters",
    "concurrent.futures": "InterpreterPoolExecutor ProcessPoolExecutor interpreter process",
    "csv": "field_size_limit register_dialect unregister_dialect",
    "decimal": "BasicContext DefaultContext ExtendedContext",
    "logging": "addLevelName config handlers setLoggerClass",
    "mpi4py": "profile",
    "numpy": "ctypeslib f2py",
    "numpy.ma": "masked_print_option",
    "numpy.polynomial": "set_default_printstyle",
    "pytest": "MonkeyPatch importorskip main",
    "scipy": "LowLevelCallable datasets odr",
    "scipy.fft": "register_backend set_backend set_global_backend set_workers skip_backend",
    # Compiled code keeps these solvers' callbacks in globals, where the next rank finds them.
    "scipy.integrate": "LSODA complex_ode dblquad nquad ode odeint quad tplquad",
    "scipy.optimize": "curve_fit fsolve least_squares leastsq root",
    "scipy.sparse.linalg": "svds use_solver",
    "scipy.special": "errstate seterr",
    "threading": "setprofile setprofile_all_threads settrace settrace_all_threads stack_size",
    "time": "clock_settime clock_settime_ns tzset",
    "unittest": "installHandler mock",
}
EXCEPTIONS = {module: _words(names) for module, names in _EXCEPT.items()}
# A program may assign to what starts so.
ASSIGNABLE = (
    "builtins.",
    "logging.root.",
    "sys.",
    "mpi4py.MPI.COMM_",
    "mpi4py.MPI.pickle",
    "mpi4py.rc.",
)
MODULES = WHOLE | IN_PART.keys() | EXCEPTIONS.keys() | {"mpi4py.MPI"}
_HELPERS = ("_pytest", "cloudpickle")  # that copies of tests and functions refer to
_DESCRIPTIVE = ("__doc__", "__file__", "__name__", "__version__")


def is_listed(dotted: str) -> bool:
    """
    >>> is_listed("numpy.linalg.norm"), is_listed("os.path.join"), is_listed("os.fork")
    (True, True, False)
    """
    path, *names = dotted.split(".")
    if path in IN_PART:
        return not names or names[0] in (*IN_PART[path], *_DESCRIPTIVE) or names[0].isupper()
    if path not in WHOLE:
        return False
    for name in names:
        if name in EXCEPTIONS.get(path, ()):
            return False
        if name[:1] == "_" and name not in _DESCRIPTIVE and not path.startswith("mpi4py.MPI"):
            return False
        path += f".{name}"
    return True


def is_known(package: str) -> bool:
    """Whether it is listed or the standard library's. Such a package is never copied for a rank."""
    return package in WHOLE or package in sys.stdlib_module_names or package in _HELPERS
