! Views, uploads and downloads, for each type of number.
module tessera_views_int32
#define NUMBER integer(c_int32_t)
#define NUMBER_TYPE TESSERA_INT32
#include "host_views.inc"
end module

module tessera_views_int64
#define NUMBER integer(c_int64_t)
#define NUMBER_TYPE TESSERA_INT64
#include "host_views.inc"
end module

module tessera_views_float
#define NUMBER real(c_float)
#define NUMBER_TYPE TESSERA_FLOAT
#include "host_views.inc"
end module

module tessera_views_double
#define NUMBER real(c_double)
#define NUMBER_TYPE TESSERA_DOUBLE
#include "host_views.inc"
end module

module tessera_views_complex_float
#define NUMBER complex(c_float_complex)
#define NUMBER_TYPE TESSERA_COMPLEX_FLOAT
#include "host_views.inc"
end module

module tessera_views_complex_double
#define NUMBER complex(c_double_complex)
#define NUMBER_TYPE TESSERA_COMPLEX_DOUBLE
#include "host_views.inc"
end module

module tessera_host_views
  use tessera_views_int32
  use tessera_views_int64
  use tessera_views_float
  use tessera_views_double
  use tessera_views_complex_float
  use tessera_views_complex_double
end module
