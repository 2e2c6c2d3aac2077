#include "data/near_duplicates.h"

#include "base/memory.h"
#include "data/groups.h"

enum {
    MAX_NEIGHBOR_COUNT = 8,
    MAX_VISIT_COUNT = 512, /* tree nodes per query; it bounds the time if many values are tied */
    ISOLATION_RATIO = 10   /* of the radius that must hold only copies to the tolerance */
};

/* Fractions of each column's range, in the order in which they are tried. */
static const double tolerances[] = {1e-3, 1e-4, 1e-5, 1e-6};
/* The coordinate of a missing value, which is thus near other missing values only. */
static const double missing_coordinate = -1e300;

typedef struct {
    size_t channel; /* LW_NONE for the target */
    double range;
} numeric_column;

/* An implicit k-d tree over the numeric inputs: the root of each slice of `rows` is its middle. */
typedef struct {
    const lw_examples *examples;
    const lw_example_key *keys;
    const numeric_column *inputs;
    size_t input_count;
    numeric_column target;
    size_t *rows;
    size_t row_count;
} row_tree;

/* A search for the rows whose inputs are within `radius` of those of `row`. A copy is a neighbor
 * whose inputs and target are within `tolerance`. Both are fractions of each column's range. */
typedef struct {
    size_t row;
    double radius;
    double tolerance;
    size_t first_copy; /* the lowest index among `row` and its copies */
    size_t neighbor_count;
    size_t visit_count;
    bool has_inexact_copy; /* its inputs differ from those of `row` */
    bool has_distinct_neighbor;
} neighbor_query;

static double get_coordinate(const row_tree *tree, size_t row, size_t channel) {
    const lw_examples *examples = tree->examples;
    double value = channel == LW_NONE ? examples->targets[row]
                                      : *lw_curve_get_channel(&examples->curves[row], channel);
    return lw_is_valid_sample(value) ? value : missing_coordinate;
}

static numeric_column measure_column(const row_tree *tree, size_t channel) {
    double min = INFINITY;
    double max = -INFINITY;
    for (size_t i = 0; i < tree->row_count; i++) {
        double value = get_coordinate(tree, tree->rows[i], channel);
        if (value == missing_coordinate)
            continue;
        min = fmin(min, value);
        max = fmax(max, value);
    }
    return (numeric_column){.channel = channel, .range = max - min};
}

/* Returns the coordinate of `row` minus that of `other_row`, as a fraction of the range. */
static double compute_offset(const row_tree *tree, numeric_column column, size_t row,
                             size_t other_row) {
    return (get_coordinate(tree, row, column.channel) -
            get_coordinate(tree, other_row, column.channel)) /
           column.range;
}

/* Quickselect: moves the median of `channel` to rows[row_count / 2], with no larger value before it
 * and no smaller one after it. */
static void partition_at_median(const row_tree *tree, size_t *rows, size_t row_count,
                                size_t channel) {
    ptrdiff_t middle = (ptrdiff_t)(row_count / 2);
    for (ptrdiff_t first = 0, last = (ptrdiff_t)row_count - 1; first < last;) {
        /* A pseudorandom pivot keeps the time linear on ordered and periodic data. */
        uint64_t hash = (uint64_t)(first + 31 * last) * 0x9e3779b97f4a7c15U >> 32;
        ptrdiff_t pivot_index = first + (ptrdiff_t)(hash % (uint64_t)(last - first + 1));
        double pivot = get_coordinate(tree, rows[pivot_index], channel);
        ptrdiff_t left = first;
        ptrdiff_t right = last;
        while (left <= right) {
            while (get_coordinate(tree, rows[left], channel) < pivot)
                left++;
            while (get_coordinate(tree, rows[right], channel) > pivot)
                right--;
            if (left > right)
                break;
            size_t left_row = rows[left];
            rows[left++] = rows[right];
            rows[right--] = left_row;
        }
        first = right < middle ? left : first;
        last = middle < left ? right : last;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): the tree is balanced, so the depth is logarithmic */
static void build_subtree(const row_tree *tree, size_t *rows, size_t row_count, size_t depth) {
    if (row_count < 2)
        return;
    size_t middle = row_count / 2;
    partition_at_median(tree, rows, row_count, tree->inputs[depth % tree->input_count].channel);
    build_subtree(tree, rows, middle, depth + 1);
    build_subtree(tree, rows + middle + 1, row_count - middle - 1, depth + 1);
}

static void visit_row(const row_tree *tree, size_t row, neighbor_query *query) {
    double distance = 0;
    for (size_t i = 0; i < tree->input_count && distance <= query->radius; i++)
        distance = fmax(distance, fabs(compute_offset(tree, tree->inputs[i], query->row, row)));
    if (row == query->row || distance > query->radius)
        return;
    query->neighbor_count++;
    if (distance > query->tolerance ||
        fabs(compute_offset(tree, tree->target, query->row, row)) > query->tolerance) {
        query->has_distinct_neighbor = true;
        return;
    }
    query->first_copy = lw_min(query->first_copy, row);
    query->has_inexact_copy |= tree->keys[row].input_hash != tree->keys[query->row].input_hash;
}

static bool is_query_truncated(const neighbor_query *query) {
    return query->neighbor_count > MAX_NEIGHBOR_COUNT || query->visit_count > MAX_VISIT_COUNT;
}

/* NOLINTNEXTLINE(misc-no-recursion): the tree is balanced, so the depth is logarithmic */
static void search_subtree(const row_tree *tree, const size_t *rows, size_t row_count, size_t depth,
                           neighbor_query *query) {
    if (!row_count || is_query_truncated(query))
        return;
    size_t middle = row_count / 2;
    query->visit_count++;
    double offset =
        compute_offset(tree, tree->inputs[depth % tree->input_count], query->row, rows[middle]);
    if (fabs(offset) <= query->radius)
        visit_row(tree, rows[middle], query);
    if (offset <= query->radius)
        search_subtree(tree, rows, middle, depth + 1, query);
    if (offset >= -query->radius)
        search_subtree(tree, rows + middle + 1, row_count - middle - 1, depth + 1, query);
}

static neighbor_query find_neighbors(const row_tree *tree, size_t row, double radius,
                                     double tolerance) {
    neighbor_query query = {
        .row = row, .radius = radius, .tolerance = tolerance, .first_copy = row};
    search_subtree(tree, tree->rows, tree->row_count, 0, &query);
    return query;
}

/* Returns the largest tolerance at which the rows whose neighbors are all copies outnumber those
 * with a distinct neighbor, or 0 if there is none. Rows that agree by chance, as in a dense grid or
 * a designed experiment, are rarer than rows that are slightly further apart or differ in their
 * target. */
static double select_tolerance(const row_tree *tree) {
    for (size_t i = 0; i < LW_COUNT(tolerances); i++) {
        size_t copied_count = 0;
        size_t dense_count = 0;
        for (size_t j = 0; j < tree->row_count && 2 * dense_count < tree->row_count; j++) {
            neighbor_query query =
                find_neighbors(tree, tree->rows[j], ISOLATION_RATIO * tolerances[i], tolerances[i]);
            bool is_dense = query.has_distinct_neighbor || is_query_truncated(&query);
            dense_count += is_dense;
            copied_count += !is_dense && query.has_inexact_copy;
        }
        if (copied_count > dense_count)
            return tolerances[i];
        if (!dense_count)
            break;
    }
    return 0;
}

/* Gives each near duplicate the key of its first occurrence. */
static lw_status merge_keys(const lw_examples *examples, const lw_schema *schema, lw_indices usable,
                            lw_example_key *keys, lw_error *error) {
    LW_OWNED numeric_column *inputs = lw_alloc_zeroed(schema->input_count, sizeof *inputs);
    LW_OWNED size_t *rows = lw_alloc_zeroed(usable.count, sizeof *rows);
    if (!inputs || !rows)
        return lw_fail_out_of_memory(error);
    memcpy(rows, usable.indices, usable.count * sizeof *rows);
    row_tree tree = {.examples = examples,
                     .keys = keys,
                     .inputs = inputs,
                     .rows = rows,
                     .row_count = usable.count};
    tree.target = measure_column(&tree, LW_NONE);
    for (size_t channel = 0; channel < schema->input_count; channel++) {
        numeric_column column = measure_column(&tree, channel);
        if (!schema->inputs[channel].categories.count && column.range > 0)
            inputs[tree.input_count++] = column;
    }
    if (!tree.input_count || !(tree.target.range > 0))
        return LW_OK;
    build_subtree(&tree, rows, usable.count, 0);
    double tolerance = select_tolerance(&tree);
    for (size_t i = 0; tolerance > 0 && i < usable.count; i++) {
        size_t row = usable.indices[i];
        keys[row] = keys[find_neighbors(&tree, row, tolerance, tolerance).first_copy];
    }
    return LW_OK;
}

lw_status lw_group_near_duplicates(lw_examples *examples, const lw_schema *schema,
                                   lw_indices usable, size_t *duplicate_count, lw_error *error) {
    if (schema->kind != LW_INPUT_ROWS || examples->labels || !examples->targets)
        return lw_group_duplicate_examples(examples, duplicate_count, error);
    LW_OWNED lw_example_key *keys = lw_alloc_zeroed(examples->count, sizeof *keys);
    if (!keys)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < examples->count; i++)
        keys[i] = lw_get_example_key(examples, i);
    LW_TRY(merge_keys(examples, schema, usable, keys, error));
    return lw_group_duplicates(keys, examples->count, false, &examples->groups, duplicate_count,
                               error);
}
