# The library's examples. Each folder is also a project of its own, which builds against an installed Tessera.
set_directory_properties(PROPERTIES TEST_INCLUDE_FILES ${PROJECT_SOURCE_DIR}/cmake/TestEnvironment.cmake)
add_subdirectory(c)
add_subdirectory(cpp)
if(TESSERA_HAVE_FORTRAN)
  add_subdirectory(fortran)
endif()
