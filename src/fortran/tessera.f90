! `use tessera` gives the solver, the model, the kernels and device arrays. docs/integrating.md is the manual.
module tessera
  use tessera_arrays, only: tessera_array, tessera_allocate, tessera_free, tessera_wrap, tessera_copy, &
                            tessera_address, tessera_size
  use tessera_c_interface, only: tessera_report
  use tessera_constants
  use tessera_contexts
  use tessera_errors, only: tessera_last_error
  use tessera_host_kernels
  use tessera_host_solving
  use tessera_host_views
  use tessera_kernel_calls
  use tessera_model_calls
  use tessera_solver_calls
  implicit none
end module
