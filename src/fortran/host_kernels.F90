! The kernels on Fortran arrays, for each type of number.
module tessera_products_float
  use, intrinsic :: iso_c_binding, only: real_kind => c_float
#include "host_products.inc"
end module

module tessera_products_double
  use, intrinsic :: iso_c_binding, only: real_kind => c_double
#include "host_products.inc"
end module

module tessera_scatter_int32
#define NUMBER integer(c_int32_t)
#include "host_scatter.inc"
end module

module tessera_scatter_int64
#define NUMBER integer(c_int64_t)
#include "host_scatter.inc"
end module

module tessera_scatter_float
#define NUMBER real(c_float)
#include "host_scatter.inc"
end module

module tessera_scatter_double
#define NUMBER real(c_double)
#include "host_scatter.inc"
end module

module tessera_scatter_complex_float
#define NUMBER complex(c_float_complex)
#include "host_scatter.inc"
end module

module tessera_scatter_complex_double
#define NUMBER complex(c_double_complex)
#include "host_scatter.inc"
end module

module tessera_host_kernels
  use tessera_products_float
  use tessera_products_double
  use tessera_scatter_int32
  use tessera_scatter_int64
  use tessera_scatter_float
  use tessera_scatter_double
  use tessera_scatter_complex_float
  use tessera_scatter_complex_double
end module
