! The same calls through each of MPI's three Fortran bindings, chosen by -DBINDING=1, 2 or 3.
module ring_steps
#if BINDING == 3
  use mpi_f08
#elif BINDING == 2
  use mpi
#endif
  implicit none
#if BINDING == 1
  include 'mpif.h'
#endif
contains
  subroutine shift(rank, p)
    integer, intent(in) :: rank, p
    integer :: error, index, round
    double precision :: outgoing(6), incoming(6)
#if BINDING == 3
    type(MPI_Request) :: requests(2)
#else
    integer :: requests(2)
#endif
    outgoing = rank
    call MPI_Irecv(incoming, 6, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 5, MPI_COMM_WORLD, requests(2), error)
    call MPI_Isend(outgoing, 6, MPI_DOUBLE_PRECISION, mod(rank + 1, p), 5, MPI_COMM_WORLD, requests(1), error)
    do round = 1, 2
      call MPI_Waitany(2, requests, index, MPI_STATUS_IGNORE, error)
    end do
#if BINDING == 3
    call MPI_Allreduce(MPI_IN_PLACE, incoming, 2, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
#else
    call MPI_Allreduce(MPI_IN_PLACE, incoming, 2, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
#endif
    if (rank == 0) print '(i0)', nint(incoming(1))
  end subroutine
end module

program ring
  use ring_steps
  implicit none
  integer :: rank, p, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, p, error)
  call shift(rank, p)
  call MPI_Finalize(error)
end program
