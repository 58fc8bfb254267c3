# tessera_compute is what the solver links. tessera_kernels is the shared library for other programs, with a C interface.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
set_source_files_properties(algebra/gemm.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

set_source_files_properties(factor/cpu_fronts.cpp factor/cpu_panel_tiles.cpp matrix_free/cpu_product.cpp
  matrix_free/cpu_tangent_product.cpp PROPERTIES COMPILE_OPTIONS "-ffp-contract=fast;-Wno-psabi")

# Written once for both back ends: nvcc compiles these if there is one.
set(portable_sources
  algebra/aggregation.cpp
  algebra/block_matrix.cpp
  algebra/bounding.cpp
  algebra/columns.cpp
  algebra/component_product.cpp
  algebra/corners.cpp
  algebra/dense_inverse.cpp
  algebra/graph.cpp
  algebra/listed_entries.cpp
  algebra/long_rows.cpp
  algebra/smoothing.cpp
  elements/brick_matrices.cpp
  elements/cell_mass.cpp
  elements/conduction.cpp
  elements/enhanced_product.cpp
  elements/follower_loads.cpp
  elements/heat_capacity.cpp
  elements/held_values.cpp
  elements/mixed_cells.cpp
  elements/nodal_values.cpp
  elements/one_point_cells.cpp
  elements/point_laws.cpp
  elements/point_records.cpp
  elements/point_tangents.cpp
  elements/point_values.cpp
  elements/solid_cells.cpp
  elements/springs.cpp
  elements/surface_exchange.cpp
  elements/tangent_matrices.cpp
  elements/umat_stage.cpp
  elements/volume_stiffness.cpp
  factor/front_solves.cpp
  factor/sparse_factor.cpp
  matrix_free/cell_product.cpp
  matrix_free/patches.cpp
  matrix_free/stored_product.cpp)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
list(FILTER sources EXCLUDE REGEX ^api/)
add_library(tessera_compute STATIC ${sources})
tessera_add_extra_laws(elements/point_laws.cpp)
target_include_directories(tessera_compute PUBLIC ${PROJECT_SOURCE_DIR} include)
target_compile_definitions(tessera_compute PUBLIC TESSERA_HAVE_CUDA=$<BOOL:${TESSERA_HAVE_CUDA}>)
target_link_libraries(tessera_compute PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)

add_library(tessera_kernel_api OBJECT api/blas.cpp api/context.cpp api/dense.cpp api/irregular.cpp)
target_link_libraries(tessera_kernel_api PUBLIC tessera_compute)

add_library(tessera_kernels SHARED)
target_include_directories(tessera_kernels PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(tessera_kernels PRIVATE tessera_kernel_api)
target_link_options(tessera_kernels PRIVATE
  $<HOST_LINK:LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map> ${tessera_no_undefined})
set_target_properties(tessera_kernels PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

if(TESSERA_HAVE_CUDA)
  set_source_files_properties(${portable_sources} PROPERTIES LANGUAGE CUDA COMPILE_OPTIONS --extended-lambda)
  target_sources(tessera_compute PRIVATE
    cuda/elements.cu cuda/fronts.cu cuda/gemm_double.cu cuda/gemm_float.cu cuda/graph.cu cuda/histogram.cu
    cuda/panel_tiles.cu cuda/patch_product.cu cuda/pointwise.cu cuda/reduce.cu
    cuda/runtime.cu cuda/scatter.cu cuda/sparse.cu cuda/tangent_product.cu)
  # The static runtime loads the driver only if there is one, so one binary runs on every node.
  target_link_libraries(tessera_compute PRIVATE CUDA::cudart_static)

  add_library(tessera_nested STATIC cuda/nested_gemm.cu)
  set_target_properties(tessera_nested PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON)
  target_include_directories(tessera_nested PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(tessera_nested PRIVATE TESSERA_HAVE_CUDA=1)

  target_sources(tessera_kernel_api PRIVATE cuda/vendor.cu)
  set_source_files_properties(cuda/vendor.cu PROPERTIES
    COMPILE_DEFINITIONS TESSERA_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
  target_link_libraries(tessera_kernel_api PUBLIC tessera_nested)
endif()
