# A user's project that fetches Tessera. scripts/test-packages puts it beside a copy of examples/fortran.
cmake_minimum_required(VERSION 3.22)
project(Fetcher LANGUAGES Fortran)

include(FetchContent)
FetchContent_Declare(Tessera GIT_REPOSITORY ${URL} GIT_TAG ${COMMIT})
FetchContent_MakeAvailable(Tessera)
if(TARGET tessera-tests OR TARGET tessera-example-rows)
  message(FATAL_ERROR "A fetched Tessera must leave out its tests and examples")
endif()

enable_testing()
add_subdirectory(fortran)
