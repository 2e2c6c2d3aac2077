#include "data/leakage.h"

#include "base/memory.h"
#include "base/statistics.h"
#include "data/levels.h"
#include "signal/curve.h"

enum {
    MAX_CODE_COUNT = 64,
    MAX_FLAG_VALUES = 4,
    MAX_CHANGES_PER_CURVE = 8, /* of a status channel, on average */
    MAX_REFERENCE_VALUES =
        20,                 /* a curve's numeric target with so few values is treated as classes */
    MIN_MINORITY_COUNT = 3, /* examples on the smaller side of a flag */
    MIN_DISTINCT_TARGETS = 8
};

/* The probability that any of the inputs agrees as well with a random target. */
static const double max_p_value = 0.01;
static const double max_one_sided_p_value = 1e-6;
/* Fractions of the range of an analog flag: the peak-to-peak noise of each level, and the distance
 * of the inactive level from 0. */
static const double max_logic_noise = 0.02;
static const double max_logic_offset = 0.1;

typedef struct {
    const lw_grouping *grouping;
    const lw_schema *schema;
    const lw_column *target;
    const char *conforming_label; /* may be NULL */
    lw_levels targets;
    size_t conforming_class; /* a level of `targets`, or LW_NONE */
    size_t *order;  /* the examples by increasing target; NULL if the targets are classes */
    double *values; /* each example's target, INFINITY if missing; NULL for classes */
} leakage_detector;

/* Counts of examples by code and class. Axis 0 is the code and axis 1 the class. */
typedef struct {
    size_t sizes[2];
    size_t strides[2];
    size_t *counts;
    size_t *totals[2];
    size_t example_count;
} contingency_table;

static void free_detector(leakage_detector *detector) {
    lw_levels_free(&detector->targets);
    lw_free_pointer(&detector->order);
    lw_free_pointer(&detector->values);
}

static double compute_log_binomial(size_t n, size_t k) {
    double sum = 0;
    for (size_t i = 0; i < lw_min(k, n - k); i++)
        sum += log((double)(n - i) / (double)(i + 1));
    return sum;
}

/* Tests whether entry `index` of `axis` occurs if and only if one of some entries of the other axis
 * does. Labels may have been corrected by hand, so some examples may disagree. */
static bool is_equivalent(const leakage_detector *detector, const contingency_table *table,
                          size_t axis, size_t index) {
    size_t total = table->totals[axis][index];
    size_t minority_count = lw_min(total, table->example_count - total);
    size_t mismatch_count = 0;
    for (size_t i = 0; i < table->sizes[!axis]; i++) {
        size_t count = table->counts[index * table->strides[axis] + i * table->strides[!axis]];
        mismatch_count += lw_min(count, table->totals[!axis][i] - count);
    }
    /* The attributes of a case base are meant to predict the family. */
    double max_mismatch_fraction = detector->schema->is_case_base ? 0.05 : 0.25;
    if (minority_count < MIN_MINORITY_COUNT ||
        (double)mismatch_count > max_mismatch_fraction * (double)minority_count)
        return false;
    double log_p_value = compute_log_binomial(total, mismatch_count / 2) +
                         compute_log_binomial(table->example_count - total, mismatch_count / 2) -
                         compute_log_binomial(table->example_count, total);
    return exp(log_p_value) * (double)detector->schema->input_count < max_p_value;
}

/* Tests whether a value of a two-valued flag is set for nonconforming parts only, as the flag of
 * one fault is. */
static bool implies_nonconforming_part(const leakage_detector *detector,
                                       const contingency_table *table, size_t code) {
    size_t conforming_class = detector->conforming_class;
    if (conforming_class == LW_NONE && table->sizes[1] == 2)
        conforming_class = table->totals[1][1] > table->totals[1][0];
    if (conforming_class == LW_NONE || table->sizes[0] != 2 || !detector->schema->has_classes ||
        detector->schema->is_case_base)
        return false;
    size_t flagged_count = table->totals[0][code];
    size_t flagged_conforming_count = table->counts[code * table->strides[0] + conforming_class];
    double nonconforming_fraction =
        1 - (double)table->totals[1][conforming_class] / (double)table->example_count;
    return 50 * flagged_conforming_count <= flagged_count &&
           pow(nonconforming_fraction, (double)flagged_count) *
                   (double)detector->schema->input_count <
               max_one_sided_p_value;
}

/* Returns the fraction of the examples that have the most frequent class of their code. */
static double compute_purity(const contingency_table *table) {
    size_t match_count = 0;
    for (size_t code = 0; code < table->sizes[0]; code++) {
        size_t max_count = 0;
        for (size_t label = 0; label < table->sizes[1]; label++)
            max_count = lw_max(max_count, table->counts[code * table->strides[0] + label]);
        match_count += max_count;
    }
    return (double)match_count / (double)table->example_count;
}

static lw_status compare_with_classes(const leakage_detector *detector, const lw_levels *codes,
                                      bool *leaks, lw_error *error) {
    size_t code_count = codes->level_count;
    size_t class_count = detector->targets.level_count;
    LW_OWNED size_t *counts = lw_alloc_zeroed((code_count + 1) * (class_count + 1), sizeof *counts);
    if (!counts)
        return lw_fail_out_of_memory(error);
    size_t *totals = counts + code_count * class_count;
    contingency_table table = {.sizes = {code_count, class_count},
                               .strides = {class_count, 1},
                               .counts = counts,
                               .totals = {totals, totals + code_count}};
    for (size_t i = 0; i < detector->grouping->example_count; i++) {
        size_t code = codes->level_indices[i];
        size_t label = detector->targets.level_indices[i];
        if (code == LW_NONE || label == LW_NONE)
            continue;
        counts[code * class_count + label]++;
        table.totals[0][code]++;
        table.totals[1][label]++;
        table.example_count++;
    }
    /* Many codes could be a coarse sensor's readings, unless they nearly determine every class, or
     * all conforming parts share one of them. */
    bool is_code = code_count <= MAX_FLAG_VALUES ||
                   (code_count <= 2 * class_count && compute_purity(&table) >= 0.9);
    size_t conforming_class = detector->conforming_class;
    for (size_t code = 0; code < code_count; code++) {
        bool is_conforming_code =
            conforming_class != LW_NONE &&
            2 * counts[code * class_count + conforming_class] > table.totals[1][conforming_class];
        *leaks |= (is_code || is_conforming_code) && is_equivalent(detector, &table, 0, code);
        *leaks |= implies_nonconforming_part(detector, &table, code);
    }
    for (size_t label = 0; is_code && label < class_count; label++)
        *leaks |= is_equivalent(detector, &table, 1, label);
    return LW_OK;
}

/* Tests whether the targets at `rank` - 1 and `rank` are as close as their neighbors are. A
 * threshold cuts through the distribution, whereas a cause of the target separates it into
 * clusters. */
static bool is_threshold(const leakage_detector *detector, size_t rank) {
    const size_t *order = detector->order;
    const double *values = detector->values;
    size_t count = detector->targets.example_count;
    size_t radius = lw_max(2, lw_min(rank, count - rank) / 2);
    size_t first = rank - lw_min(rank, radius + 1);
    size_t last = lw_min(count - 1, rank + radius);
    size_t step_count = 0;
    for (size_t i = first + 1; i <= last; i++)
        step_count += i != rank && values[order[i]] > values[order[i - 1]];
    double gap = values[order[rank]] - values[order[rank - 1]];
    double span = values[order[last]] - values[order[first]] - gap;
    return gap == 0 || (step_count && gap <= 8 * span / (double)step_count);
}

/* Tests whether the codes are intervals of a numeric target: a size class, or a tolerance flag. */
static bool are_target_intervals(const leakage_detector *detector, const lw_levels *codes) {
    if (detector->targets.level_count < lw_max(MIN_DISTINCT_TARGETS, 3 * codes->level_count) ||
        codes->example_count - lw_levels_get_max_size(codes) < MIN_MINORITY_COUNT)
        return false;
    /* A flag changes at both limits of a tolerance. */
    size_t max_change_count = lw_max(2, codes->level_count - 1);
    size_t change_count = 0;
    size_t previous_code = LW_NONE;
    for (size_t rank = 0, end; rank < detector->targets.example_count; rank = end) {
        /* A rounded target can have both codes at a threshold, so its first example decides. */
        size_t code = codes->level_indices[detector->order[rank]];
        end =
            rank + detector->targets.levels[detector->targets.level_indices[detector->order[rank]]]
                       .example_count;
        if (code == LW_NONE)
            continue;
        if (previous_code != LW_NONE && code != previous_code &&
            (++change_count > max_change_count || !is_threshold(detector, rank)))
            return false;
        previous_code = code;
    }
    /* Each distinct target is one observation, however often it is repeated. */
    size_t distinct_count = detector->targets.level_count;
    size_t minority_count = (codes->example_count - lw_levels_get_max_size(codes)) *
                            distinct_count / codes->example_count;
    double log_p_value = compute_log_binomial(distinct_count, change_count) -
                         compute_log_binomial(distinct_count, minority_count);
    return change_count + 1 >= codes->level_count &&
           exp(log_p_value) * (double)detector->schema->input_count < max_p_value;
}

static lw_status read_targets(leakage_detector *detector, lw_error *error) {
    const lw_grouping *grouping = detector->grouping;
    lw_levels *targets = &detector->targets;
    bool has_string_classes =
        detector->target->type == LW_COLUMN_STRING && detector->schema->has_classes;
    LW_TRY(lw_levels_find(targets, grouping, detector->target, LW_REDUCE_CONSTANT,
                          has_string_classes ? LW_MAX_CLASSES : grouping->example_count, error));
    if (has_string_classes ||
        (detector->schema->kind == LW_INPUT_CURVES && targets->level_count <= MAX_REFERENCE_VALUES))
        return lw_levels_find_conforming(targets, detector->target, detector->conforming_label,
                                         &detector->conforming_class, error);
    detector->values = lw_alloc_zeroed(grouping->example_count, sizeof *detector->values);
    if (!detector->values)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < targets->level_count; i++)
        if (!isfinite(targets->levels[i].value))
            targets->level_count = 0; /* reading the examples reports it */
    for (size_t i = 0; targets->level_count && i < grouping->example_count; i++) {
        size_t index = targets->level_indices[i];
        detector->values[i] = index == LW_NONE ? INFINITY : targets->levels[index].value;
    }
    detector->order = lw_argsort_values(detector->values, grouping->example_count);
    return detector->order ? LW_OK : lw_fail_out_of_memory(error);
}

static lw_status compare_with_target(leakage_detector *detector, const lw_levels *codes,
                                     bool *leaks, lw_error *error) {
    if (codes->level_count < 2)
        return LW_OK;
    if (!detector->targets.levels) /* most data has no discrete column, and never needs them */
        LW_TRY(read_targets(detector, error));
    size_t max_fractional_count = detector->order ? 2 : detector->targets.level_count;
    if (detector->targets.level_count < 2 ||
        (codes->has_fractions && codes->level_count > max_fractional_count))
        return LW_OK;
    if (!detector->order)
        return compare_with_classes(detector, codes, leaks, error);
    *leaks |= are_target_intervals(detector, codes);
    return LW_OK;
}

/* Tests whether the column is piecewise constant within the curves, as a status channel is. */
static bool is_piecewise_constant(const lw_grouping *grouping, const lw_column *column) {
    size_t max_change_count = lw_min(MAX_CHANGES_PER_CURVE * grouping->example_count,
                                     grouping->offsets[grouping->example_count] / 3);
    size_t change_count = 0;
    bool has_curves = grouping->example_count < grouping->table->row_count;
    for (size_t example = 0; has_curves && example < grouping->example_count; example++) {
        const size_t *rows = lw_grouping_get_rows(grouping, example);
        for (size_t i = 1; i < lw_grouping_get_row_count(grouping, example); i++)
            change_count += fabs(column->cells[rows[i]] - column->cells[rows[i - 1]]) > 0;
        if (change_count > max_change_count)
            return false;
    }
    return true;
}

static lw_status test_status_column(leakage_detector *detector, const lw_column *column,
                                    bool *leaks, lw_error *error) {
    static const lw_reduction reductions[] = {LW_REDUCE_LAST, LW_REDUCE_FIRST, LW_REDUCE_MAX,
                                              LW_REDUCE_RUN_SUM};
    const lw_grouping *grouping = detector->grouping;
    size_t reduction_count =
        grouping->example_count < grouping->table->row_count ? LW_COUNT(reductions) : 1;
    LW_AUTO(lw_levels_free) lw_levels codes = {0};
    for (size_t i = 0; i < reduction_count && !*leaks; i++) {
        LW_TRY(lw_levels_find(&codes, grouping, column, reductions[i], MAX_CODE_COUNT, error));
        /* A category may legitimately determine the target, so a string column must also have a
         * conforming label such as "OK". */
        size_t conforming_code = 0;
        if (column->type == LW_COLUMN_STRING)
            LW_TRY(lw_levels_find_conforming(&codes, column, NULL, &conforming_code, error));
        if (conforming_code != LW_NONE)
            LW_TRY(compare_with_target(detector, &codes, leaks, error));
    }
    return LW_OK;
}

/* Tests for a code that was written before or after the samples of a continuous signal. */
static lw_status test_signal_ends(leakage_detector *detector, const lw_column *column, bool *leaks,
                                  lw_error *error) {
    static const lw_reduction ends[][2] = {{LW_REDUCE_LAST, LW_REDUCE_SECOND_LAST},
                                           {LW_REDUCE_FIRST, LW_REDUCE_SECOND}};
    const lw_grouping *grouping = detector->grouping;
    LW_AUTO(lw_levels_free) lw_levels codes = {0};
    LW_AUTO(lw_levels_free) lw_levels neighbors = {0};
    for (size_t i = 0; i < LW_COUNT(ends); i++) {
        LW_TRY(lw_levels_find(&codes, grouping, column, ends[i][0], MAX_CODE_COUNT, error));
        if (codes.has_fractions || !codes.level_count)
            continue;
        LW_TRY(
            lw_levels_find(&neighbors, grouping, column, ends[i][1], 2 * codes.level_count, error));
        if (!neighbors.level_count)
            LW_TRY(compare_with_target(detector, &codes, leaks, error));
    }
    return LW_OK;
}

/* Returns the threshold between the two levels of an analog logic signal, such as 0 and 24 V with
 * noise, or NAN if `column` is not one. A process signal has values between its extremes, or no
 * level near 0; a sentinel value or a saturated sensor has no noise. */
static double find_logic_threshold(const lw_column *column, size_t row_count) {
    lw_channel_summary summary = lw_summarize_channel(column->cells, row_count);
    double range = summary.max - summary.min;
    bool is_positive = fabs(summary.max) > fabs(summary.min);
    double active_level = is_positive ? summary.max : summary.min;
    double inactive_level = is_positive ? summary.min : summary.max;
    if (!(range > 0) || fabs(inactive_level) > max_logic_offset * range)
        return NAN;
    bool has_noise = false;
    for (size_t row = 0; row < row_count; row++) {
        double value = column->cells[row];
        if (!lw_is_valid_sample(value) || fabs(value - inactive_level) <= max_logic_noise * range)
            continue;
        if (fabs(value - active_level) > max_logic_noise * range)
            return NAN;
        has_noise |= value != active_level;
    }
    return has_noise ? summary.min + range / 2 : NAN;
}

/* Tests an analog logic signal as the 0/1 flag that it encodes. */
static lw_status test_analog_flag(leakage_detector *detector, const lw_column *column, bool *leaks,
                                  lw_error *error) {
    size_t row_count = detector->grouping->table->row_count;
    if (column->type != LW_COLUMN_NUMERIC || detector->schema->is_case_base)
        return LW_OK;
    double threshold = find_logic_threshold(column, row_count);
    if (isnan(threshold))
        return LW_OK;
    if (!detector->targets.levels)
        LW_TRY(read_targets(detector, error));
    /* The sensor that measures two reference values has two levels too. */
    if (!detector->schema->has_classes && detector->targets.level_count <= 2)
        return LW_OK;
    LW_OWNED double *cells = lw_alloc_zeroed(row_count, sizeof *cells);
    if (!cells)
        return lw_fail_out_of_memory(error);
    for (size_t row = 0; row < row_count; row++)
        cells[row] =
            lw_is_valid_sample(column->cells[row]) ? (double)(column->cells[row] > threshold) : NAN;
    lw_column flag = *column;
    flag.cells = cells;
    return is_piecewise_constant(detector->grouping, &flag)
               ? test_status_column(detector, &flag, leaks, error)
               : LW_OK;
}

lw_status lw_find_leaking_inputs(const lw_grouping *grouping, const lw_schema *schema,
                                 const lw_column *target, const char *conforming_label, bool *leaks,
                                 lw_error *error) {
    LW_AUTO(free_detector)
    leakage_detector detector = {.grouping = grouping,
                                 .schema = schema,
                                 .target = target,
                                 .conforming_label = conforming_label,
                                 .conforming_class = LW_NONE};
    for (size_t i = 0; i < schema->input_count; i++) {
        const lw_column *column = lw_table_find_column(grouping->table, schema->inputs[i].name);
        leaks[i] = false;
        if (!is_piecewise_constant(grouping, column))
            LW_TRY(test_signal_ends(&detector, column, &leaks[i], error));
        else if (schema->input_count > 1) /* the only input is the signal itself */
            LW_TRY(test_status_column(&detector, column, &leaks[i], error));
        if (!leaks[i] && schema->input_count > 1)
            LW_TRY(test_analog_flag(&detector, column, &leaks[i], error));
    }
    return LW_OK;
}

lw_status lw_check_target_leakage(const lw_grouping *grouping, const lw_schema *schema,
                                  const lw_column *target, const char *conforming_label,
                                  lw_error *error) {
    LW_OWNED bool *leaks = lw_alloc_zeroed(schema->input_count, sizeof *leaks);
    if (!leaks)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_find_leaking_inputs(grouping, schema, target, conforming_label, leaks, error));
    LW_AUTO(lw_buffer_free) lw_buffer leaking_names = {0};
    LW_AUTO(lw_buffer_free) lw_buffer other_names = {0};
    for (size_t i = 0; i < schema->input_count; i++) {
        const char *name = schema->inputs[i].name;
        if (leaks[i])
            lw_buffer_append_format(&leaking_names, "%s'%s'", leaking_names.length ? ", " : "",
                                    name);
        else
            lw_buffer_append_format(&other_names, "%s%s", other_names.length ? "," : ": --inputs ",
                                    name);
    }
    LW_TRY(lw_buffer_check_allocation(&leaking_names, error));
    if (!leaking_names.length)
        return LW_OK;
    return lw_fail(error, LW_BAD_DATA,
                   "target leakage: a flag or code in %s reveals the target '%s', as a "
                   "controller's verdict would. If it is available before the target is known, "
                   "list it in --inputs. Otherwise exclude it%s",
                   leaking_names.bytes, target->name, lw_buffer_get_string(&other_names));
}
