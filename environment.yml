# Everything that Tessera builds with, from conda-forge and without root. PETSc is the newest there.
name: tessera
channels:
  - conda-forge
dependencies:
  - c-compiler
  - cxx-compiler
  - fortran-compiler
  - cmake
  - ninja
  - pkg-config
  - openmpi
  - petsc=*=real_*
  - metis
  - hdf5=*=mpi_openmpi_*
  - cli11
  - fmt
  - muparser
  - nlohmann_json
  - tomlplusplus
  # For tessera-plot
  - h5py
  - matplotlib-base
  # For the tests
  - gmock
  - gtest
