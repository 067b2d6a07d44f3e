! One program in each Fortran binding: build with -DBINDING=77 (mpif.h), 90 (mpi) or 2008 (mpi_f08).
#if BINDING == 2008
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif

program bindings
    use, intrinsic :: iso_c_binding
#if BINDING == 2008
    use mpi_f08
#elif BINDING == 90
    use mpi
#endif
    implicit none
#if BINDING == 77
    include 'mpif.h'
#endif
    integer(MPI_ADDRESS_KIND), parameter :: zero = 0
    integer :: rank, ranks, next, previous, e

    call MPI_Init(e)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, e)
    next = mod(rank + 1, ranks)
    previous = mod(rank + ranks - 1, ranks)
    call allocated_window()
    call created_window()
    call MPI_Finalize(e)

contains

    subroutine check(condition, what)
        logical, intent(in) :: condition
        character(*), intent(in) :: what

        if (condition) return
        print *, 'failed: ', what
        error stop
    end subroutine

    subroutine check_attribute(win, keyval, expected)
        HANDLE(MPI_Win), intent(in) :: win
        integer, intent(in) :: keyval
        integer(MPI_ADDRESS_KIND), intent(in) :: expected
        integer(MPI_ADDRESS_KIND) :: value
        logical :: found

        call MPI_Win_get_attr(win, keyval, value, found, e)
        call check(found .and. value == expected, 'attribute')
    end subroutine

    ! A row of a matrix, in a type that MPI_Type_create_f90_real describes.
    subroutine allocated_window()
        integer, parameter :: wide = selected_real_kind(12)
        real(wide), pointer, volatile :: matrix(:, :)
        real(wide), volatile :: row(3), fetched(3)
        HANDLE(MPI_Win) :: win
        HANDLE(MPI_Datatype) :: element, strided
        HANDLE(MPI_Request) :: request
        integer(MPI_ADDRESS_KIND) :: address
        type(c_ptr) :: base

#if BINDING == 2008
        call MPI_Win_allocate(zero + 48, 8, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, e)
        address = transfer(base, address)
#else
        call MPI_Win_allocate(zero + 48, 8, MPI_INFO_NULL, MPI_COMM_WORLD, address, win, e)
        base = transfer(address, base)
#endif
        call c_f_pointer(base, matrix, [2, 3])
        call check_attribute(win, MPI_WIN_BASE, address)
        call check_attribute(win, MPI_WIN_SIZE, zero + 48)
        call check_attribute(win, MPI_WIN_DISP_UNIT, zero + 8)
        call check_attribute(win, MPI_WIN_CREATE_FLAVOR, zero + MPI_WIN_FLAVOR_ALLOCATE)
        call check_attribute(win, MPI_WIN_MODEL, zero + MPI_WIN_UNIFIED)

        call MPI_Type_create_f90_real(12, MPI_UNDEFINED, element, e)
        call MPI_Type_vector(3, 1, 2, element, strided, e)
        call MPI_Type_commit(strided, e)
        matrix = 0.5
        row = [1, 2, 3] + rank
        call MPI_Win_fence(0, win, e)
        call MPI_Accumulate(row, 3, element, next, zero + 1, 1, strided, MPI_SUM, win, e)
        call MPI_Win_fence(MPI_MODE_NOSUCCEED, win, e)
        call check(all(matrix(2, :) == [1.5, 2.5, 3.5] + previous), 'accumulate')
        call check(all(matrix(1, :) == 0.5), 'holes')

        call MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win, e)
        call MPI_Rget(fetched, 3, element, next, zero + 1, 1, strided, win, request, e)
        call MPI_Wait(request, MPI_STATUS_IGNORE, e)
        call check(all(fetched == row + 0.5), 'request')
        call MPI_Win_unlock(next, win, e)
        call MPI_Type_free(strided, e)
        call MPI_Win_free(win, e)
    end subroutine

    subroutine created_window()
        integer, volatile :: cells(2), old(1), mine(1)
        HANDLE(MPI_Win) :: win
        HANDLE(MPI_Group) :: group
        character(MPI_MAX_OBJECT_NAME) :: name
        integer :: number, error

        cells = [0, 5]
        mine = rank
        call MPI_Win_create(cells, zero + 8, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, e)
        call MPI_Win_set_name(win, 'cells', e)
        call MPI_Win_get_name(win, name, number, e)
        ! Open MPI's mpi_f08 returns the right length but not the text, for its own windows too.
        call check(number == 5 .and. (BINDING == 2008 .or. name == 'cells'), 'name')
        call MPI_Win_get_group(win, group, e)
        call MPI_Group_size(group, number, e)
        call check(number == ranks, 'group')

        call MPI_Win_post(group, 0, win, e)
        call MPI_Win_start(group, 0, win, e)
        call MPI_Put(mine, 1, MPI_INTEGER, next, zero, 1, MPI_INTEGER, win, e)
        call MPI_Fetch_and_op(mine, old, MPI_INTEGER, next, zero + 1, MPI_SUM, win, e)
        call MPI_Win_complete(win, e)
        call MPI_Win_wait(win, e)
        call check(all(cells == [previous, 5 + previous]) .and. old(1) == 5, 'put and fetch')
        call MPI_Group_free(group, e)

        call MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN, e)
        call MPI_Win_lock_all(0, win, e)
        call MPI_Put(mine, 1, MPI_INTEGER, next, zero + 2, 1, MPI_INTEGER, win, error)
        call MPI_Error_class(error, number, e)
        call check(number == MPI_ERR_RMA_RANGE, 'error class')
        call MPI_Win_flush_all(win, e)
        call MPI_Win_unlock_all(win, e)
        call MPI_Win_free(win, e)
    end subroutine
end program
