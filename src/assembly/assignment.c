/* Shortest augmenting paths with dual prices (Jonker and Volgenant, 1987). Parts of equal size are
 * one column with a capacity. An assembly has edges only to its band of feasible sizes, and may
 * always stay unassigned, with a gain of 0. */
#include "assembly/assignment.h"

#include "base/memory.h"
#include "base/parallel.h"

#include <math.h>

/* The most (assembly, feasible size) pairs; each takes 8 bytes. */
static const double max_edge_count = 5e8;

double lw_compute_fit_probability(const lw_assignment_problem *problem, size_t assembly_index,
                                  double size) {
    double distance = fabs(size - problem->required_sizes[assembly_index]);
    double scale = M_SQRT1_2 / problem->standard_deviations[assembly_index];
    return 0.5 * (erfc((distance - problem->tolerance / 2) * scale) -
                  erfc((distance + problem->tolerance / 2) * scale));
}

size_t lw_find_size_lower_bound(const lw_assignment_problem *problem, double size) {
    size_t low = 0;
    for (size_t high = problem->size_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (problem->stock_sizes[middle] < size)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns the first index in [low, high) whose feasibility is `is_feasible`, or `high`. The range
 * must lie on one side of the required size, where the fit probability is monotonic. */
static size_t bisect_feasibility(const lw_assignment_problem *problem, size_t assembly_index,
                                 size_t low, size_t high, bool is_feasible) {
    while (low < high) {
        size_t middle = (low + high) / 2;
        double probability =
            lw_compute_fit_probability(problem, assembly_index, problem->stock_sizes[middle]);
        if ((probability >= LW_MIN_FIT_PROBABILITY) == is_feasible)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

void lw_find_feasible_sizes(const lw_assignment_problem *problem, size_t assembly_index,
                            size_t *first_index, size_t *end_index) {
    size_t middle = lw_find_size_lower_bound(problem, problem->required_sizes[assembly_index]);
    *first_index = bisect_feasibility(problem, assembly_index, 0, middle, true);
    *end_index = bisect_feasibility(problem, assembly_index, middle, problem->size_count, false);
}

typedef struct {
    size_t first_size; /* its band of feasible sizes is [first_size, end_size) */
    size_t end_size;
    double *fit_probabilities; /* from first_size on */
    double surplus;            /* its dual variable: its fit probability minus its part's price */
    double distance;           /* from the source, in the current search */
    size_t next_holder;        /* the next assembly that is assigned the same size, or LW_NONE */
} assembly_node;

typedef struct {
    const lw_assignment_problem *problem;
    size_t *size_indices; /* the solution */
    assembly_node *nodes;

    /* For each size */
    double *prices;
    double *open_prices; /* its price, or infinity once the search has settled it */
    double *distances;   /* tentative; infinity once it is settled */
    double *settled_distances;
    double *predecessors;  /* an assembly index, as a double so that the loop vectorizes */
    size_t *first_holders; /* the head of the list of its assemblies, or LW_NONE */
    size_t *remaining_counts;

    /* The current search */
    size_t *visited_assemblies;
    size_t visited_count;
    size_t *settled_sizes;
    size_t settled_count;
    size_t first_size; /* the sizes that it has reached lie in [first_size, end_size) */
    size_t end_size;
} assignment_solver;

/* Points the solver's arrays into `memory`, and returns its size in bytes. NULL only measures. */
static size_t allocate_arrays(assignment_solver *solver, char *memory, size_t edge_count) {
    lw_arena arena = {memory};
    size_t size_count = solver->problem->size_count;
    size_t assembly_count = solver->problem->assembly_count;
    solver->prices = lw_arena_allocate(&arena, size_count, sizeof(double));
    solver->open_prices = lw_arena_allocate(&arena, size_count, sizeof(double));
    solver->distances = lw_arena_allocate(&arena, size_count, sizeof(double));
    solver->settled_distances = lw_arena_allocate(&arena, size_count, sizeof(double));
    solver->predecessors = lw_arena_allocate(&arena, size_count, sizeof(double));
    solver->first_holders = lw_arena_allocate(&arena, size_count, sizeof(size_t));
    solver->remaining_counts = lw_arena_allocate(&arena, size_count, sizeof(size_t));
    solver->settled_sizes = lw_arena_allocate(&arena, size_count, sizeof(size_t));
    solver->visited_assemblies = lw_arena_allocate(&arena, assembly_count, sizeof(size_t));
    double *probabilities = lw_arena_allocate(&arena, edge_count, sizeof(double));
    for (size_t i = 0; probabilities && i < assembly_count; i++) {
        solver->nodes[i].fit_probabilities = probabilities;
        probabilities += solver->nodes[i].end_size - solver->nodes[i].first_size;
    }
    return arena.used_bytes;
}

static void compute_edge_weights(void *user_data, size_t assembly_index, size_t worker_index) {
    (void)worker_index;
    const assignment_solver *solver = user_data;
    const assembly_node *node = &solver->nodes[assembly_index];
    for (size_t i = node->first_size; i < node->end_size; i++)
        node->fit_probabilities[i - node->first_size] = lw_compute_fit_probability(
            solver->problem, assembly_index, solver->problem->stock_sizes[i]);
}

/* Marks an assembly as visited at `distance`, and relaxes the edges to its feasible sizes. */
static void relax_edges(assignment_solver *solver, size_t assembly_index, double distance) {
    assembly_node *node = &solver->nodes[assembly_index];
    node->distance = distance;
    solver->visited_assemblies[solver->visited_count++] = assembly_index;
    solver->first_size = lw_min(solver->first_size, node->first_size);
    solver->end_size = lw_max(solver->end_size, node->end_size);
    const double *restrict probabilities = node->fit_probabilities;
    const double *restrict prices = solver->open_prices + node->first_size;
    double *restrict distances = solver->distances + node->first_size;
    double *restrict predecessors = solver->predecessors + node->first_size;
    double base_distance = distance + node->surplus;
    double predecessor = (double)assembly_index;
    size_t edge_count = node->end_size - node->first_size;
    for (size_t i = 0; i < edge_count; i++) {
        double candidate_distance = base_distance + prices[i] - probabilities[i];
        if (candidate_distance < distances[i]) {
            distances[i] = candidate_distance;
            predecessors[i] = predecessor;
        }
    }
}

/* Returns the unsettled size at the least `distance`, preferring one with remaining parts in a tie;
 * LW_NONE, at an infinite distance, if there is none. */
static size_t find_nearest_size(const assignment_solver *solver, double *distance) {
    double min_distance = INFINITY;
    const double *distances = solver->distances;
#pragma omp simd reduction(min : min_distance)
    for (size_t i = solver->first_size; i < solver->end_size; i++)
        min_distance = distances[i] < min_distance ? distances[i] : min_distance;
    *distance = min_distance;
    size_t nearest_index = LW_NONE;
    for (size_t i = solver->first_size; min_distance < INFINITY && i < solver->end_size; i++) {
        if (distances[i] != min_distance)
            continue;
        nearest_index = i;
        if (solver->remaining_counts[i])
            break;
    }
    return nearest_index;
}

/* Replaces an assembly's size; `size_index` may be LW_NONE. */
static void assign_size(assignment_solver *solver, size_t assembly_index, size_t size_index) {
    size_t previous_index = solver->size_indices[assembly_index];
    if (previous_index != LW_NONE) {
        size_t *link = &solver->first_holders[previous_index];
        while (*link != assembly_index)
            link = &solver->nodes[*link].next_holder;
        *link = solver->nodes[assembly_index].next_holder;
        solver->remaining_counts[previous_index]++;
    }
    solver->size_indices[assembly_index] = size_index;
    if (size_index == LW_NONE)
        return;
    solver->nodes[assembly_index].next_holder = solver->first_holders[size_index];
    solver->first_holders[size_index] = assembly_index;
    solver->remaining_counts[size_index]--;
}

/* Updates the dual variables, and augments along the path that ends with `assembly_index` taking
 * `size_index`, which may be LW_NONE. Each earlier assembly takes the size that the next released.
 */
static void augment_path(assignment_solver *solver, size_t assembly_index, size_t size_index,
                         double path_length) {
    for (size_t i = 0; i < solver->visited_count; i++) {
        assembly_node *node = &solver->nodes[solver->visited_assemblies[i]];
        node->surplus -= path_length - node->distance;
    }
    for (size_t i = 0; i < solver->settled_count; i++) {
        size_t settled_index = solver->settled_sizes[i];
        solver->prices[settled_index] += path_length - solver->settled_distances[settled_index];
        solver->open_prices[settled_index] = solver->prices[settled_index];
    }
    for (size_t i = solver->first_size; i < solver->end_size; i++)
        solver->distances[i] = INFINITY;
    for (;;) {
        size_t released_index = solver->size_indices[assembly_index];
        assign_size(solver, assembly_index, size_index);
        if (released_index == LW_NONE)
            return;
        size_index = released_index;
        assembly_index = (size_t)solver->predecessors[size_index];
    }
}

/* Returns the length of the path that ends by leaving a visited assembly unassigned. */
static double get_unassignment_cost(const assignment_solver *solver, size_t assembly_index) {
    return solver->nodes[assembly_index].distance + solver->nodes[assembly_index].surplus;
}

/* Extends the optimal assignment by one assembly, with Dijkstra's algorithm on reduced costs. */
static void add_assembly(assignment_solver *solver, size_t assembly_index) {
    solver->visited_count = solver->settled_count = solver->end_size = 0;
    solver->first_size = solver->problem->size_count;
    relax_edges(solver, assembly_index, 0);
    size_t cheapest_index =
        assembly_index; /* the visited assembly with the least unassignment cost */
    for (;;) {
        double distance;
        size_t size_index = find_nearest_size(solver, &distance);
        double unassignment_cost = get_unassignment_cost(solver, cheapest_index);
        if (unassignment_cost <= distance) {
            augment_path(solver, cheapest_index, LW_NONE, unassignment_cost);
            return;
        }
        if (solver->remaining_counts[size_index]) {
            augment_path(solver, (size_t)solver->predecessors[size_index], size_index, distance);
            return;
        }
        solver->settled_sizes[solver->settled_count++] = size_index;
        solver->settled_distances[size_index] = distance;
        solver->open_prices[size_index] = solver->distances[size_index] = INFINITY;
        for (size_t holder = solver->first_holders[size_index]; holder != LW_NONE;
             holder = solver->nodes[holder].next_holder) {
            relax_edges(solver, holder, distance);
            if (get_unassignment_cost(solver, holder) <
                get_unassignment_cost(solver, cheapest_index))
                cheapest_index = holder;
        }
    }
}

lw_status lw_solve_assignment(const lw_assignment_problem *problem, const lw_context *context,
                              size_t *size_indices, lw_error *error) {
    size_t assembly_count = problem->assembly_count;
    LW_OWNED assembly_node *nodes = lw_alloc_zeroed(assembly_count, sizeof *nodes);
    if (!nodes)
        return lw_fail_out_of_memory(error);
    size_t edge_count = 0;
    for (size_t i = 0; i < assembly_count; i++) {
        lw_find_feasible_sizes(problem, i, &nodes[i].first_size, &nodes[i].end_size);
        edge_count += nodes[i].end_size - nodes[i].first_size;
        size_indices[i] = LW_NONE;
    }
    if ((double)edge_count > max_edge_count)
        return lw_fail(
            error, LW_BAD_DATA,
            "the batch has %zu pairs of an assembly and a feasible size, over the limit of "
            "%.0f; match smaller batches",
            edge_count, max_edge_count);
    assignment_solver solver = {.problem = problem, .size_indices = size_indices, .nodes = nodes};
    LW_OWNED char *memory = lw_alloc_aligned(allocate_arrays(&solver, NULL, edge_count), 1);
    if (!memory)
        return lw_fail_out_of_memory(error);
    allocate_arrays(&solver, memory, edge_count);
    for (size_t i = 0; i < problem->size_count; i++) {
        solver.prices[i] = solver.open_prices[i] = 0;
        solver.distances[i] = INFINITY;
        solver.first_holders[i] = LW_NONE;
        solver.remaining_counts[i] = problem->part_counts[i];
    }
    lw_run_parallel(lw_get_thread_count(context), assembly_count, compute_edge_weights, &solver);
    for (size_t i = 0; i < assembly_count; i++) {
        LW_TRY(
            lw_report_progress(context, "matching", (double)i / (double)assembly_count, "", error));
        add_assembly(&solver, i);
    }
    return LW_OK;
}
