cimport cython

from dryrank.engine.task cimport Task
from dryrank.mpi.activity cimport Activity, copy_status, empty_status
from dryrank.mpi.handle cimport Handle, wrap
from dryrank.mpi.state cimport running, universe
from dryrank.mpi.status cimport Status


cpdef issue(cls, Activity activity)
@cython.locals(activities=list, index=Py_ssize_t)
cpdef list activities_of(requests)
@cython.locals(activity=Activity)
cpdef Activity under_way(Handle request)
cpdef void retire(Task task, Handle request, Activity activity, Status status)
@cython.locals(activity=Activity, task=Task)
cpdef Activity wait_one(Handle request, Status status)
@cython.locals(task=Task, operations=list, activity=Activity, index=Py_ssize_t, status=Status)
cpdef void wait_all(requests, list activities, statuses, bint keep)
