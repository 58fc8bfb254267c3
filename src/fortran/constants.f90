! The constants of tessera/kernels.h and tessera/tessera.h.
module tessera_constants
  implicit none

  integer, parameter :: TESSERA_OK = 0, TESSERA_INTERNAL_FAULT = 1, TESSERA_BAD_INPUT = 2, TESSERA_NO_SOLUTION = 3, &
                        TESSERA_OUT_OF_RESOURCE = 4
  integer, parameter :: TESSERA_BACKEND_AUTO = 0, TESSERA_BACKEND_CPU = 1, TESSERA_BACKEND_CUDA = 2
  integer, parameter :: TESSERA_PROVIDER_OWN = 0, TESSERA_PROVIDER_VENDOR = 1
  integer, parameter :: TESSERA_INT32 = 0, TESSERA_INT64 = 1, TESSERA_FLOAT = 2, TESSERA_DOUBLE = 3, &
                        TESSERA_COMPLEX_FLOAT = 4, TESSERA_COMPLEX_DOUBLE = 5
  integer, parameter :: TESSERA_SCATTER_AUTO = 0, TESSERA_SCATTER_ATOMIC = 1, TESSERA_SCATTER_DETERMINISTIC = 2
  integer, parameter :: TESSERA_MATRIX = 1, TESSERA_LOADS = 2, TESSERA_FIXED = 4
end module
