add_library(tessera_program STATIC
  backend_choice.cpp describe_input.cpp info_command.cpp launcher.cpp log.cpp mesh_commands.cpp process.cpp
  solve_command.cpp thread_choice.cpp)
target_link_libraries(tessera_program PUBLIC tessera_io PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(tessera_program PUBLIC TESSERA_VERSION="${PROJECT_VERSION}")
string(REPLACE ";" " " architectures "${CMAKE_CUDA_ARCHITECTURES}")
set_source_files_properties(info_command.cpp PROPERTIES
  COMPILE_DEFINITIONS "TESSERA_GPU_ARCHITECTURES=\"${architectures}\"")

add_executable(tessera huge_pages.cpp main.cpp)
target_link_libraries(tessera PRIVATE tessera_program CLI11::CLI11)

add_executable(tessera-bench bench/apply.cpp bench/bench.cpp bench/gemm.cpp bench/main.cpp bench/scatter.cpp)
target_link_libraries(tessera-bench PRIVATE tessera_program tessera_kernels CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(tessera-bench PROPERTIES INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
find_package(OpenMP COMPONENTS CXX) # for the histogram's peer
if(OpenMP_CXX_FOUND)
  target_link_libraries(tessera-bench PRIVATE OpenMP::OpenMP_CXX)
endif()

install(TARGETS tessera tessera-bench)
