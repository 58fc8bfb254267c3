#!/bin/bash
# Solves a case or a deck under Open MPI, with a rank for each GPU and cores of its own for each rank's threads:
#
#   GPUS_PER_NODE=4 CORES_PER_RANK=8 ./mpirun.sh part.toml [options of tessera solve]
#
# The nodes are those of the batch job, or of the file that HOSTFILE names, or else this one. The ranks on a node take
# its GPUs in order. SIGUSR1 to this process makes a checkpoint and stops the run; SIGTERM leaves no time for that.

# Else mpirun may load an OpenCL driver as it lists the node's devices, and lose SIGUSR1 to that.
export HWLOC_COMPONENTS=${HWLOC_COMPONENTS:+$HWLOC_COMPONENTS,}-opencl

exec mpirun ${HOSTFILE:+--hostfile "$HOSTFILE"} \
  --map-by "ppr:${GPUS_PER_NODE:-4}:node:PE=${CORES_PER_RANK:-8}" --bind-to core \
  "${TESSERA:-tessera}" solve "$@"
