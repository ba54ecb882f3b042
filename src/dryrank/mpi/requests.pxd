cimport cython

from dryrank.engine.cache cimport fetch_items
from dryrank.engine.task cimport Task
from dryrank.mpi.activity cimport Activity
from dryrank.mpi.state cimport observer_of, running, universe
from dryrank.mpi.status cimport Status, empty_status


cpdef Activity issue(Activity activity)
@cython.locals(task=Task)
cpdef void wait(Activity activity, Status status)
@cython.locals(task=Task, activity=Activity, status=Status)
cpdef void wait_all(activities, list statuses, bint keep)
@cython.locals(operations=list, activity=Activity)
cdef list _operations(activities)
cdef void _conclude(Task task, Activity activity, Status status, bint keep)
@cython.locals(task=Task, operations=list, indices=list, index=Py_ssize_t, activity=Activity)
cdef list _over(activities, bint block, bint several)
cpdef list have_completed(Task task, list operations, Py_ssize_t needed)
