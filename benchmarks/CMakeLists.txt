if(TESSERA_HAVE_FORTRAN)
  add_executable(tessera-bench-handover handover.f90)
  target_link_libraries(tessera-bench-handover PRIVATE Tessera::fortran)
  add_test(NAME benchmark.handover
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:tessera-bench-handover> 13)
  set_directory_properties(PROPERTIES TEST_INCLUDE_FILES ${PROJECT_SOURCE_DIR}/cmake/TestEnvironment.cmake)
endif()
