! Strided sections, locks, events and atomics, as OpenCoarrays turns them into MPI's RMA.
program coarrays
    use, intrinsic :: iso_fortran_env
    implicit none
    type ragged
        integer, allocatable :: items(:)
    end type
    integer, parameter :: n = 12, rounds = 20
    real(real64), allocatable :: grid(:, :)[:]
    real(real64) :: section(n / 2, n / 3)
    type(ragged) :: list[*]
    type(lock_type) :: guard[*]
    type(event_type) :: arrived[*]
    integer(atomic_int_kind) :: hits[*]
    integer :: total[*], me, next, previous, i

    me = this_image()
    next = mod(me, num_images()) + 1
    previous = mod(me + num_images() - 2, num_images()) + 1
    allocate (grid(n, n)[*])
    allocate (list%items(me + 1))
    grid = -1
    list%items = 10 * me
    total = 0
    hits = 0
    sync all

    section = pattern(me)
    grid(1:n:2, 1:n:3)[next] = section
    event post (arrived[next])
    event wait (arrived)
    if (any(grid(1:n:2, 1:n:3) /= pattern(previous))) error stop 'strided put'
    if (count(grid == -1) /= n * n - size(section)) error stop 'holes'
    sync all
    section = 0
    section = grid(1:n:2, 1:n:3)[next]
    if (any(section /= pattern(me))) error stop 'strided get'
    i = list[next]%items(next + 1)
    if (i /= 10 * next) error stop 'allocatable component'

    do i = 1, rounds
        lock (guard[1])
        total[1] = total[1] + 1
        unlock (guard[1])
        call atomic_add(hits[1], 2)
    end do
    sync all
    if (me == 1 .and. total /= rounds * num_images()) error stop 'lock'
    if (me == 1 .and. hits /= 2 * rounds * num_images()) error stop 'atomics'
    sync all
    if (me == 1) print '(a)', 'all correct'

contains

    function pattern(image)
        integer, intent(in) :: image
        real(real64) :: pattern(n / 2, n / 3)
        integer :: k

        pattern = reshape([(100 * image + k, k = 1, size(pattern))], shape(pattern))
    end function
end program
