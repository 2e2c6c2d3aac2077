/* The interface of the MPI module. The program loads the module only under mpirun or srun, so it
 * does not depend on MPI otherwise. */
#pragma once

#include "linewise.h"

/* The module exports one instance, named linewise_mpi_module. */
typedef struct {
    /* Initializes MPI, and returns the process group of all ranks. */
    lw_team (*join_group)(void);
    /* Finalizes MPI. A nonzero `exit_code` aborts all ranks, which would otherwise deadlock. */
    void (*leave_group)(int exit_code);
} mpi_module;
