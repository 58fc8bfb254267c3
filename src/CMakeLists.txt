add_library(tessera_team STATIC runtime/gpu_team.cpp runtime/launcher.cpp runtime/thread_choice.cpp)
target_link_libraries(tessera_team PUBLIC tessera_mesh PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(tessera_team PROPERTIES POSITION_INDEPENDENT_CODE ON)

# libtessera: the solver's C interface and the kernels'. Nothing else is exported.
file(GLOB sources CONFIGURE_DEPENDS api/*.cpp)
add_library(tessera_library SHARED ${sources})
tessera_compile_by_folder(tessera_library)
target_include_directories(tessera_library PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/kernels/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(tessera_library PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(tessera_library PUBLIC MPI::MPI_C PRIVATE tessera_kernel_api tessera_io tessera_team)
target_link_options(tessera_library PRIVATE
  $<HOST_LINK:LINKER:--version-script=${PROJECT_SOURCE_DIR}/kernels/api/exports.map> ${tessera_no_undefined})
set_target_properties(tessera_library PROPERTIES OUTPUT_NAME tessera
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

file(GLOB sources CONFIGURE_DEPENDS runtime/*.cpp program/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(gpu_team|huge_pages|launcher|main|thread_choice)[.]cpp$")
add_library(tessera_program STATIC ${sources})
tessera_compile_by_folder(tessera_program)
target_link_libraries(tessera_program PUBLIC tessera_io tessera_team PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(tessera_program PUBLIC TESSERA_VERSION="${PROJECT_VERSION}")
string(REPLACE ";" " " architectures "${CMAKE_CUDA_ARCHITECTURES}")
set_source_files_properties(program/info_command.cpp PROPERTIES
  COMPILE_DEFINITIONS "TESSERA_GPU_ARCHITECTURES=\"${architectures}\"")

add_executable(tessera program/main.cpp)
if(NOT TESSERA_SANITIZE) # a sanitizer needs its own operator new
  target_sources(tessera PRIVATE runtime/huge_pages.cpp)
endif()
target_link_libraries(tessera PRIVATE tessera_program CLI11::CLI11)

add_executable(tessera-bench bench/apply.cpp bench/bench.cpp bench/factor.cpp bench/gemm.cpp bench/main.cpp
  bench/refresh.cpp bench/scatter.cpp)
tessera_compile_by_folder(tessera-bench)
target_link_libraries(tessera-bench PRIVATE tessera_program tessera_kernels CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(tessera-bench PROPERTIES INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
find_package(OpenMP COMPONENTS CXX) # for the histogram's peer
if(OpenMP_CXX_FOUND)
  target_link_libraries(tessera-bench PRIVATE OpenMP::OpenMP_CXX)
endif()

install(TARGETS tessera tessera-bench)
add_subdirectory(plot)
add_subdirectory(umat)
