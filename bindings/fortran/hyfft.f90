! hyfft for Fortran 2008. `plan%forward` is `hyfft::Plan::forward`, and so on: the C++ headers say what each name
! promises, and docs/fortran.md how Fortran differs. This is the only module for users.
module hyfft
  use hyfft_arrays_m, only: hyfft_arrays, hyfft_product
  use hyfft_atoms_m
  use hyfft_context_m
  use hyfft_field_m
  use hyfft_halo_m
  use hyfft_layout_m, only: HYFFT_HOST, hyfft_box, hyfft_layout
  use hyfft_operation_m, only: HYFFT_FLOAT, HYFFT_DOUBLE, HYFFT_COMPLEX_FLOAT, HYFFT_COMPLEX_DOUBLE, hyfft_footprint
  use hyfft_options_m, only: hyfft_option
  use hyfft_plan_m
  use hyfft_pme_m
  use hyfft_reshape_m
  use hyfft_status_m, only: HYFFT_SUCCESS, HYFFT_FAILURE, HYFFT_NULL_HANDLE
  implicit none
end module
