! Resil's functions for Fortran; resil.h says what each does. resilfc finds this module by itself.
module resil
  use, intrinsic :: iso_c_binding, only: c_char, c_int, c_ptr, c_size_t
  implicit none
  private :: c_char, c_int, c_ptr, c_size_t

  enum, bind(c)
    enumerator :: resil_initial, resil_survivor, resil_replacement
    enumerator :: resil_unknown = -1
  end enum

  ! Each text ends at its first c_null_char.
  type, bind(c) :: resil_launch
    character(kind=c_char) :: launcher(16)
    integer(c_int) :: rank, size, local_rank, is_spare
    character(kind=c_char) :: job_id(256), scheduler_job_id(256), coordinator(256), addresses(1024)
  end type

  abstract interface
    subroutine resil_callback(context) bind(c)
      import
      type(c_ptr), value :: context
    end subroutine
  end interface

  interface
    integer(c_int) function resil_role() bind(c)
      import
    end function

    subroutine resil_on_survivor(callback, context) bind(c)
      import
      procedure(resil_callback) :: callback
      type(c_ptr), value :: context
    end subroutine

    subroutine resil_on_replacement(callback, context) bind(c)
      import
      procedure(resil_callback) :: callback
      type(c_ptr), value :: context
    end subroutine

    subroutine resil_protect(address, size) bind(c)
      import
      type(c_ptr), value :: address
      integer(c_size_t), value :: size
    end subroutine

    subroutine resil_unprotect(address) bind(c)
      import
      type(c_ptr), value :: address
    end subroutine

    subroutine resil_checkpoint() bind(c)
    end subroutine

    subroutine resil_get_launch(launch) bind(c)
      import
      type(resil_launch), intent(out) :: launch
    end subroutine
  end interface
end module
