# Tessera uses only MPI's C interface.
find_package(MPI REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)

set(PETSC_DIR "$ENV{PETSC_DIR}" CACHE PATH "PETSc's prefix or source tree; empty for the system's")
set(PETSC_ARCH "$ENV{PETSC_ARCH}" CACHE STRING "The build inside PETSC_DIR, if that is a source tree")
if(PETSC_DIR)
  # A named PETSc must not give way to the system's without a word.
  file(GLOB petsc_pc "${PETSC_DIR}/${PETSC_ARCH}/lib/pkgconfig/PETSc.pc" "${PETSC_DIR}/lib/pkgconfig/PETSc.pc")
  if(NOT petsc_pc)
    message(FATAL_ERROR "There is no lib/pkgconfig/PETSc.pc under PETSC_DIR=${PETSC_DIR}, PETSC_ARCH=${PETSC_ARCH}")
  endif()
  set(ENV{PKG_CONFIG_PATH} "${PETSC_DIR}/${PETSC_ARCH}/lib/pkgconfig:${PETSC_DIR}/lib/pkgconfig:$ENV{PKG_CONFIG_PATH}")
endif()
pkg_check_modules(PETSC REQUIRED IMPORTED_TARGET PETSc>=3.18)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} was built without MPI. Point HDF5_ROOT at a parallel one")
endif()

# Two of them in one process would clash, so PETSc's own comes first.
find_path(TESSERA_METIS_INCLUDE metis.h HINTS ${PETSC_INCLUDE_DIRS} REQUIRED)
find_library(TESSERA_METIS metis HINTS ${PETSC_LIBRARY_DIRS} REQUIRED)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
# The C library has iconv, but a prefix with GNU's own, as from conda or Spack, hides its header. FindIconv misses that.
find_library(TESSERA_ICONV iconv)
pkg_check_modules(MUPARSER REQUIRED IMPORTED_TARGET muparser)
