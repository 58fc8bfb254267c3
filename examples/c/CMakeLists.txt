cmake_minimum_required(VERSION 3.22)
project(TesseraCExamples LANGUAGES C)
enable_testing()

if(NOT TARGET Tessera::tessera)
  find_package(Tessera REQUIRED COMPONENTS tessera)
endif()

function(add_example name)
  add_executable(tessera-example-${name} ${name}.c)
  target_link_libraries(tessera-example-${name} PRIVATE Tessera::tessera m ${ARGN})
  foreach(ranks 1 2)
    add_test(NAME example.c.${name}.ranks${ranks}
      COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:tessera-example-${name}>)
  endforeach()
endfunction()

add_example(rows)

# It must be the PETSc that Tessera was built with.
if(NOT TARGET PkgConfig::PETSC)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(PETSC IMPORTED_TARGET PETSc)
endif()
if(TARGET PkgConfig::PETSC)
  add_example(petsc PkgConfig::PETSC)
endif()
