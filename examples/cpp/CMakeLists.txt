cmake_minimum_required(VERSION 3.22)
project(TesseraCppExamples LANGUAGES CXX)
enable_testing()
set(CMAKE_CXX_STANDARD 17)

if(NOT TARGET Tessera::tessera)
  find_package(Tessera REQUIRED COMPONENTS tessera)
endif()

foreach(example model newton)
  add_executable(tessera-example-${example} ${example}.cpp)
  target_link_libraries(tessera-example-${example} PRIVATE Tessera::tessera)
  foreach(ranks 1 2)
    add_test(NAME example.cpp.${example}.ranks${ranks}
      COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:tessera-example-${example}>)
  endforeach()
endforeach()
