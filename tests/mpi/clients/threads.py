"""Threads add to columns of a neighbour's matrix, through mpi4py."""

from array import array
from concurrent.futures import ThreadPoolExecutor

from mpi4py import MPI

ROWS, COLUMNS, ROUNDS = 50, 4, 25


def add_to_column(win: MPI.Win, target: int, column: int) -> None:
    """Uses a fresh datatype each time, and checks what was there."""
    values = array("d", range(ROWS))
    old = array("d", values)
    for done in range(ROUNDS):
        strided = MPI.DOUBLE.Create_vector(ROWS, 1, COLUMNS).Commit()
        request = win.Rget_accumulate(
            values, old, target, (column, 1, strided), MPI.SUM
        )
        strided.Free()
        request.Wait()
        assert list(old) == [done * value for value in values]


def check_error(win: MPI.Win, target: int) -> None:
    """mpi4py's error handler turns the class into an exception."""
    try:
        win.Put(array("d", [1]), target, ROWS * COLUMNS)
    except MPI.Exception as error:
        assert error.Get_error_class() == MPI.ERR_RMA_RANGE
    else:
        raise AssertionError("a put outside the window passed")


def main() -> None:
    comm = MPI.COMM_WORLD
    target = (comm.rank + 1) % comm.size
    assert MPI.Query_thread() == MPI.THREAD_MULTIPLE

    win = MPI.Win.Allocate(8 * ROWS * COLUMNS, 8, comm=comm)
    assert win.Get_attr(MPI.WIN_DISP_UNIT) == 8
    assert win.flavor == MPI.WIN_FLAVOR_ALLOCATE
    memory = win.tomemory()
    memory[:] = bytes(len(memory))
    comm.Barrier()

    win.Lock_all()
    with ThreadPoolExecutor(COLUMNS) as pool:
        jobs = [
            pool.submit(add_to_column, win, target, column)
            for column in range(COLUMNS)
        ]
    for job in jobs:
        job.result()
    check_error(win, target)
    win.Unlock_all()
    comm.Barrier()

    assert list(array("d", memory.tobytes())) == [
        ROUNDS * row for row in range(ROWS) for _ in range(COLUMNS)
    ]
    win.Free()
    if comm.rank == 0:
        print("all correct")


if __name__ == "__main__":
    main()
