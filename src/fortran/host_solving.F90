! The calls of the solver and the model on Fortran arrays, for each kind of integer.
module tessera_host_solver_int32
  use, intrinsic :: iso_c_binding, only: index_kind => c_int32_t
#include "host_solver.inc"
end module

module tessera_host_solver_int64
  use, intrinsic :: iso_c_binding, only: index_kind => c_int64_t
#include "host_solver.inc"
end module

module tessera_host_model_int32
  use, intrinsic :: iso_c_binding, only: index_kind => c_int32_t
#include "host_model.inc"
end module

module tessera_host_model_int64
  use, intrinsic :: iso_c_binding, only: index_kind => c_int64_t
#include "host_model.inc"
end module

module tessera_host_solving
  use tessera_host_solver_int32
  use tessera_host_solver_int64
  use tessera_host_model_int32
  use tessera_host_model_int64
end module
