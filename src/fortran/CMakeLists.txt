# The Fortran module. This folder is installed too, so that a project with another compiler can add it as its own.
find_package(MPI REQUIRED COMPONENTS Fortran)

add_library(tessera_fortran STATIC
  constants.f90 c_interface.f90 strings.f90 errors.f90 contexts.f90 arrays.f90 kernels.f90 solver.F90 model.F90
  host_views.F90 host_kernels.F90 host_solving.F90 tessera.f90)
set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
file(MAKE_DIRECTORY ${modules})
set_target_properties(tessera_fortran PROPERTIES Fortran_MODULE_DIRECTORY ${modules} POSITION_INDEPENDENT_CODE ON)
target_include_directories(tessera_fortran INTERFACE $<BUILD_INTERFACE:${modules}>)
target_link_libraries(tessera_fortran PUBLIC Tessera::tessera MPI::MPI_Fortran)
if(NOT MPI_Fortran_HAVE_F08_MODULE)
  target_compile_definitions(tessera_fortran PRIVATE TESSERA_NO_MPI_F08)
endif()
add_library(Tessera::fortran ALIAS tessera_fortran)
