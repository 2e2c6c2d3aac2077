#include "module.h"

#include <mpi.h>

/* A hyperparameter search has one round for each fold. */
enum { MAX_ROUND_COUNT = 16 };

/* One shared counter for each round. Only those of rank 0 are used. */
static MPI_Win counter_window;

static size_t claim_next_index(size_t round) {
    const long increment = 1;
    long index;
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, counter_window);
    MPI_Fetch_and_op(&increment, &index, MPI_LONG, 0, (MPI_Aint)round, MPI_SUM, counter_window);
    MPI_Win_unlock(0, counter_window);
    return (size_t)index;
}

static void reduce_to_min(double *values, size_t value_count) {
    MPI_Allreduce(MPI_IN_PLACE, values, (int)value_count, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
}

static lw_team join_group(void) {
    int rank;
    int thread_level;
    long *counters;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(MAX_ROUND_COUNT * sizeof *counters, sizeof *counters, MPI_INFO_NULL,
                     MPI_COMM_WORLD, &counters, &counter_window);
    for (int i = 0; i < MAX_ROUND_COUNT; i++)
        counters[i] = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    return (lw_team){.rank = (size_t)rank, .next = claim_next_index, .least = reduce_to_min};
}

static void leave_group(int exit_code) {
    if (exit_code)
        MPI_Abort(MPI_COMM_WORLD, exit_code);
    MPI_Win_free(&counter_window);
    MPI_Finalize();
}

LW_API const mpi_module linewise_mpi_module = {.join_group = join_group,
                                               .leave_group = leave_group};
