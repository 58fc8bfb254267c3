cmake_minimum_required(VERSION 3.22)
project(TesseraFortranExamples LANGUAGES Fortran)
enable_testing()

if(NOT TARGET Tessera::fortran)
  find_package(Tessera REQUIRED COMPONENTS fortran)
endif()

add_executable(tessera-example-elasticity elasticity.f90)
add_executable(tessera-example-gemm gemm.f)
add_executable(tessera-example-vendor vendor.f90)
foreach(example elasticity gemm vendor)
  target_link_libraries(tessera-example-${example} PRIVATE Tessera::fortran)
endforeach()

foreach(ranks 1 2)
  add_test(NAME example.fortran.elasticity.ranks${ranks}
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:tessera-example-elasticity> 13)
endforeach()
add_test(NAME example.fortran.gemm COMMAND tessera-example-gemm)
add_test(NAME example.fortran.vendor COMMAND tessera-example-vendor)
set_tests_properties(example.fortran.vendor PROPERTIES SKIP_RETURN_CODE 77)
