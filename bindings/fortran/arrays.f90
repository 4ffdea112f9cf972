! The memory that a call reads or writes. Fortran 2008 has no argument of any type and rank, so this stands for one.
module hyfft_arrays_m
  use hyfft_c
  implicit none
  private
  public :: hyfft_arrays, hyfft_product, c_arrays_of, first_array, count_of, address_of

  !> An address for each of this rank's layouts. It owns nothing, and making one allocates nothing.
  !> A public procedure must take it, or a type that holds it, as a `target`. Otherwise gfortran assumes that
  !> `intent(in)` covers the memory behind the addresses too, and the caller goes on with its old values.
  type :: hyfft_arrays
    type(c_ptr) :: handle = c_null_ptr  !< of a `hyfft_field`, which then stands for the addresses
    integer(c_size_t), private :: count = 0
    type(c_ptr), private :: addresses(most_parts) = c_null_ptr
    type(c_whole_array), private :: first  !< with its size and precision, if it was given as a Fortran array
  end type

  ! An array is taken as a contiguous pointer. So the compiler refuses one that it would have to copy, and one
  ! that is no `target`, which it would assume that a later call cannot touch.
  interface hyfft_arrays
    module procedure one_address, several_addresses
    module procedure float_1, float_2, float_3, float_4
    module procedure double_1, double_2, double_3, double_4
    module procedure complex_float_1, complex_float_2, complex_float_3, complex_float_4
    module procedure complex_double_1, complex_double_2, complex_double_3, complex_double_4
  end interface

  !> One output of a convolution, with its multiplier.
  type :: hyfft_product
    type(hyfft_arrays) :: multiplier, output
  end type

  interface hyfft_product
    module procedure product_of
  end interface

contains

  !> It points into `arrays`.
  type(c_arrays) function c_arrays_of(arrays)
    class(hyfft_arrays), target, intent(in) :: arrays

    c_arrays_of = c_arrays(arrays%count, c_loc(arrays%addresses), arrays%handle)
    if (arrays%first%real_bytes > 0) c_arrays_of = c_arrays(1, c_loc(arrays%first), c_loc(arrays%first))
  end function

  type(c_whole_array) function first_array(arrays)
    type(hyfft_arrays), intent(in) :: arrays

    first_array = arrays%first
  end function

  !> With `address_of`, C's form of a contiguous list that may be absent.
  integer(c_size_t) function count_of(list)
    type(c_ptr), intent(in), optional :: list(:)

    count_of = 0
    if (present(list)) count_of = size(list)
  end function

  type(c_ptr) function address_of(list)
    type(c_ptr), target, intent(in), optional :: list(:)

    address_of = c_null_ptr
    if (count_of(list) > 0) address_of = c_loc(list(1))
  end function

  ! Unlike the type's own constructor, it takes fields.
  type(hyfft_product) function product_of(multiplier, output)
    class(hyfft_arrays), target, intent(in) :: multiplier, output

    product_of%multiplier = multiplier
    product_of%output = output
  end function

  ! Without the count, gfortran 12 would take `c_loc` of an array for a list, and call this.
  type(hyfft_arrays) function several_addresses(count, addresses) result(arrays)
    integer, intent(in) :: count
    type(c_ptr), target, intent(in) :: addresses(count)
    integer(c_size_t) :: kept

    arrays%count = count
    kept = min(arrays%count, most_parts)
    arrays%addresses(:kept) = addresses(:kept)
    arrays%first%address = arrays%addresses(1)
  end function

  type(hyfft_arrays) function one_address(address) result(arrays)
    type(c_ptr), value :: address

    arrays = several_addresses(1, [address])
  end function

  !> A Fortran array that has no address yet.
  type(hyfft_arrays) function sized(reals, real_bytes) result(arrays)
    integer(c_size_t), intent(in) :: reals, real_bytes

    arrays%first = c_whole_array(c_null_ptr, reals * real_bytes, real_bytes)
  end function

  type(hyfft_arrays) function float_1(array) result(arrays)
    real(c_float), pointer, contiguous, intent(in) :: array(:)
    arrays = sized(size(array, kind=c_size_t), c_sizeof(0.0_c_float))
    if (arrays%first%bytes > 0) arrays%first%address = c_loc(array)
  end function

  type(hyfft_arrays) function float_2(array) result(arrays)
    real(c_float), pointer, contiguous, intent(in) :: array(:, :)
    arrays = sized(size(array, kind=c_size_t), c_sizeof(0.0_c_float))
    if (arrays%first%bytes > 0) arrays%first%address = c_loc(array)
  end function

  type(hyfft_arrays) function float_3(array) result(arrays)
    real(c_float), pointer, contiguous, intent(in) :: array(:, :, :)
    arrays = sized(size(array, kind=c_size_t), c_sizeof(0.0_c_float))
    if (arrays%first%bytes > 0) arrays%first%address = c_loc(array)
  end function

  type(hyfft_arrays) function float_4(array) result(arrays)
    real(c_float), pointer, contiguous, intent(in) :: array(:, :, :, :)
    arrays = sized(size(array, kind=c_size_t), c_sizeof(0.0_c_float))
    if (arrays%first%bytes > 0) arrays%first%address = c_loc(array)
  end function

  type(hyfft_arrays) function double_1(array) result(arrays)
    real(c_double), pointer, contiguous, intent(in) :: array(:)
    arrays = sized(size(array, kind=c_size_t), c_sizeof(0.0_c_double))
    if (arrays%first%bytes > 0) arrays%first%address = c_loc(array)
  end function

  type(hyfft_arrays) function double_2(array) result(arrays)
    real(c_double), pointer, contiguous, intent(in) :: array(:, :)
    arrays = sized(size(array, kind=c_size_t), c_sizeof(0.0_c_double))
    if (arrays%first%bytes > 0) arrays%first%address = c_loc(array)
  end function

  type(hyfft_arrays) function double_3(array) result(arrays)
    real(c_double), pointer, contiguous, intent(in) :: array(:, :, :)
    arrays = sized(size(array, kind=c_size_t), c_sizeof(0.0_c_double))
    if (arrays%first%bytes > 0) arrays%first%address = c_loc(array)
  end function

  type(hyfft_arrays) function double_4(array) result(arrays)
    real(c_double), pointer, contiguous, intent(in) :: array(:, :, :, :)
    arrays = sized(size(array, kind=c_size_t), c_sizeof(0.0_c_double))
    if (arrays%first%bytes > 0) arrays%first%address = c_loc(array)
  end function

  type(hyfft_arrays) function complex_float_1(array) result(arrays)
    complex(c_float), pointer, contiguous, intent(in) :: array(:)
    arrays = sized(2 * size(array, kind=c_size_t), c_sizeof(0.0_c_float))
    if (arrays%first%bytes > 0) arrays%first%address = c_loc(array)
  end function

  type(hyfft_arrays) function complex_float_2(array) result(arrays)
    complex(c_float), pointer, contiguous, intent(in) :: array(:, :)
    arrays = sized(2 * size(array, kind=c_size_t), c_sizeof(0.0_c_float))
    if (arrays%first%bytes > 0) arrays%first%address = c_loc(array)
  end function

  type(hyfft_arrays) function complex_float_3(array) result(arrays)
    complex(c_float), pointer, contiguous, intent(in) :: array(:, :, :)
    arrays = sized(2 * size(array, kind=c_size_t), c_sizeof(0.0_c_float))
    if (arrays%first%bytes > 0) arrays%first%address = c_loc(array)
  end function

  type(hyfft_arrays) function complex_float_4(array) result(arrays)
    complex(c_float), pointer, contiguous, intent(in) :: array(:, :, :, :)
    arrays = sized(2 * size(array, kind=c_size_t), c_sizeof(0.0_c_float))
    if (arrays%first%bytes > 0) arrays%first%address = c_loc(array)
  end function

  type(hyfft_arrays) function complex_double_1(array) result(arrays)
    complex(c_double), pointer, contiguous, intent(in) :: array(:)
    arrays = sized(2 * size(array, kind=c_size_t), c_sizeof(0.0_c_double))
    if (arrays%first%bytes > 0) arrays%first%address = c_loc(array)
  end function

  type(hyfft_arrays) function complex_double_2(array) result(arrays)
    complex(c_double), pointer, contiguous, intent(in) :: array(:, :)
    arrays = sized(2 * size(array, kind=c_size_t), c_sizeof(0.0_c_double))
    if (arrays%first%bytes > 0) arrays%first%address = c_loc(array)
  end function

  type(hyfft_arrays) function complex_double_3(array) result(arrays)
    complex(c_double), pointer, contiguous, intent(in) :: array(:, :, :)
    arrays = sized(2 * size(array, kind=c_size_t), c_sizeof(0.0_c_double))
    if (arrays%first%bytes > 0) arrays%first%address = c_loc(array)
  end function

  type(hyfft_arrays) function complex_double_4(array) result(arrays)
    complex(c_double), pointer, contiguous, intent(in) :: array(:, :, :, :)
    arrays = sized(2 * size(array, kind=c_size_t), c_sizeof(0.0_c_double))
    if (arrays%first%bytes > 0) arrays%first%address = c_loc(array)
  end function
end module
