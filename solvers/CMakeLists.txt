file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_library(tessera_solvers STATIC ${sources})
tessera_compile_by_folder(tessera_solvers)
target_link_libraries(tessera_solvers PUBLIC tessera_mesh PkgConfig::PETSC)
target_include_directories(tessera_solvers SYSTEM PRIVATE ${TESSERA_METIS_INCLUDE})
target_link_libraries(tessera_solvers PRIVATE ${TESSERA_METIS} ${CMAKE_DL_LIBS})
set_target_properties(tessera_solvers PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(tessera_solvers PRIVATE -fno-semantic-interposition)

# LAPACK is the one that PETSc was built with, whose header names its routines and its integers.
set(petsc_variables ${PETSC_PREFIX}/lib/petsc/conf/petscvariables)
if(EXISTS ${petsc_variables})
  file(STRINGS ${petsc_variables} lapack_flags REGEX "^BLASLAPACK_LIB *=")
  string(REGEX REPLACE "^[^=]*=" "" lapack_flags "${lapack_flags}")
  separate_arguments(LAPACK_LIBRARIES UNIX_COMMAND "${lapack_flags}")
else()
  find_package(LAPACK REQUIRED)
endif()
target_link_libraries(tessera_solvers PRIVATE ${LAPACK_LIBRARIES})

# Only this file sees SLEPc, so no other is compiled again when it comes or goes.
set_source_files_properties(eigen/shift_invert.cpp PROPERTIES
  COMPILE_DEFINITIONS TESSERA_HAVE_SLEPC=$<BOOL:${SLEPC_FOUND}>
  COMPILE_OPTIONS "$<$<BOOL:${SLEPC_FOUND}>:-isystem$<JOIN:${SLEPC_INCLUDE_DIRS},;-isystem>>")
target_link_libraries(tessera_solvers PRIVATE ${SLEPC_LINK_LIBRARIES})
