#include "prediction/case_query.h"

#include "base/memory.h"
#include "cases/case_search.h"
#include "cases/codebook.h"
#include "data/categories.h"
#include "data/table_writer.h"
#include "readers/cell.h"
#include "readers/expert_scores.h"

#include <string.h>

enum { MAX_LISTED_CATEGORIES = 20 };

/* The similarity from which a case is near the query, if the model recorded none; and its cap. */
static const double default_near_similarity = 0.75;
static const double max_near_similarity = 0.9;

lw_status lw_require_case_base(const lw_model *model, lw_error *error) {
    if (model->inference.case_base)
        return LW_OK;
    return lw_fail(error, LW_BAD_DATA,
                   "the model holds no cases: expected the job 'retrieve', got '%s'", model->job);
}

/* `attribute` is NULL for any other column. Either decimal mark is accepted: "1,6" and "30,000" are
 * both numbers, but "1,600" is ambiguous. */
static lw_status parse_query_value(lw_column *column, const lw_input *attribute, const char *text,
                                   lw_error *error) {
    size_t length = strlen(text);
    if (!attribute || attribute->categories.count)
        return !length || lw_column_set_string(column, 0, text, length)
                   ? LW_OK
                   : lw_fail_out_of_memory(error);
    if (lw_is_missing_number(text, length))
        return LW_OK;
    double point_value;
    double comma_value;
    bool parses_with_point = lw_parse_cell_number(text, length, '.', &point_value);
    bool parses_with_comma = lw_parse_cell_number(text, length, ',', &comma_value);
    if (!(parses_with_point || parses_with_comma) ||
        !lw_is_valid_sample(parses_with_point ? point_value : comma_value))
        return lw_fail(error, LW_BAD_CALL, "attribute '%s': expected a number, got '%s'",
                       attribute->name, text);
    if (parses_with_point && parses_with_comma && point_value != comma_value && strchr(text, ','))
        return lw_fail(error, LW_BAD_CALL,
                       "attribute '%s': '%s' is ambiguous and could be %.10g or %.10g; write it "
                       "without the comma",
                       attribute->name, text, comma_value, point_value);
    column->cells[0] = parses_with_point ? point_value : comma_value;
    return LW_OK;
}

lw_status lw_parse_case_query(const lw_model *model, const char *const *terms, lw_table *table,
                              lw_error *error) {
    const lw_schema *schema = &model->inference.schema;
    if (!lw_table_add_file(table, "the query") || !lw_table_add_rows(table, 1) ||
        !lw_table_set_row_line(table, 0, 0))
        return lw_fail_out_of_memory(error);
    for (; *terms; terms++) {
        const char *separator = strchr(*terms, '=');
        if (!separator || !lw_is_utf8(*terms, strlen(*terms)))
            return lw_fail(error, LW_BAD_CALL,
                           "invalid attribute: expected NAME=VALUE in UTF-8, got '%s'", *terms);
        LW_OWNED char *name = lw_copy_prefix(*terms, (size_t)(separator - *terms));
        if (name && lw_table_find_column(table, name))
            return lw_fail(error, LW_BAD_CALL,
                           "attribute '%s' is specified twice; expected one value", name);
        lw_column *column = name ? lw_table_add_column(table, name) : NULL;
        if (!column)
            return lw_fail_out_of_memory(error);
        size_t attribute_index = lw_schema_find_input(schema, name);
        const lw_input *attribute =
            attribute_index == LW_NONE ? NULL : &schema->inputs[attribute_index];
        LW_TRY(parse_query_value(column, attribute, separator + 1, error));
    }
    return LW_OK;
}

/* Adds a warning if the encoded `value` of `column` is an unknown category or out of range. */
static void check_query_value(const lw_input *attribute, const lw_column *column, double value,
                              json_t **warnings) {
    const lw_string_set *categories = &attribute->categories;
    if (categories->count && value < 0) {
        LW_AUTO(lw_buffer_free) lw_buffer names = {0};
        for (size_t i = 0; i < lw_min(categories->count, MAX_LISTED_CATEGORIES); i++)
            lw_buffer_append_list_item(&names, lw_string_set_get(categories, i));
        lw_json_append(warnings, json_sprintf("No case has %s='%s'. The known categories are: %s.",
                                              attribute->name, lw_format_cell(column, 0).text,
                                              lw_buffer_get_string(&names)));
    } else if (!categories->count && (value < attribute->min || value > attribute->max)) {
        lw_json_append(warnings, json_sprintf("%s=%s is outside the range of the cases, %s to %s.",
                                              attribute->name, lw_format_cell(column, 0).text,
                                              lw_format_short_number(attribute->min).text,
                                              lw_format_short_number(attribute->max).text));
    }
}

/* Fills search->query from the one row of `query`. */
static lw_status encode_query(const lw_table *query, lw_case_search *search, json_t **warnings,
                              lw_error *error) {
    const lw_schema *schema = search->schema;
    size_t specified_count = 0;
    for (size_t i = 0; i < schema->input_count; i++)
        search->query[i] = NAN;
    for (size_t i = 0; i < query->column_count; i++) {
        const lw_column *column = &query->columns[i];
        size_t attribute_index = lw_schema_find_input(schema, column->name);
        if (attribute_index == LW_NONE)
            return lw_fail(error, LW_BAD_CALL, "unknown attribute '%s'%s", column->name,
                           lw_schema_format_suggestion(schema, column->name).text);
        const lw_input *attribute = &schema->inputs[attribute_index];
        double *value = &search->query[attribute_index];
        *value = column->cells[0];
        if (attribute->categories.count)
            LW_TRY(lw_encode_categories(query, column, (lw_string_set *)&attribute->categories,
                                        false, value, error));
        specified_count += !isnan(*value);
        check_query_value(attribute, column, *value, warnings);
    }
    if (!specified_count)
        return lw_fail(error, LW_BAD_CALL,
                       "the query is empty: expected at least one attribute as NAME=VALUE%s",
                       lw_schema_format_suggestion(schema, "").text);
    return LW_OK;
}

static json_t *describe_families(const lw_case_search *search) {
    const lw_string_set *classes = &search->schema->classes;
    json_t *families = json_array();
    for (size_t i = 0; i < classes->count; i++)
        lw_json_append(&families, json_pack("{ss sf sb}", "name", lw_string_set_get(classes, i),
                                            "probability", (double)search->probabilities[i],
                                            "searched", search->is_class_searched[i]));
    return families;
}

static json_t *describe_attributes(const lw_case_search *search, const lw_table *query) {
    json_t *attributes = json_array();
    for (size_t i = 0; i < search->schema->input_count; i++) {
        const char *name = search->schema->inputs[i].name;
        if (!isnan(search->query[i]))
            lw_json_append(&attributes,
                           json_pack("{ss so so sf sf}", "name", name, "value",
                                     lw_cell_to_json(lw_table_find_column(query, name), 0),
                                     "expert", lw_json_create_number(search->expert_weights[i]),
                                     "objective", search->objective_weights[i], "weight",
                                     search->weights[i]));
    }
    return attributes;
}

/* The design consists of every column that is neither the id, the family nor an attribute. */
static json_t *describe_case(const lw_case_search *search, size_t case_index) {
    const lw_case_base *case_base = search->case_base;
    const lw_table *table = &case_base->table;
    size_t row = case_base->row_indices[case_index];
    json_t *values = json_object();
    json_t *contributions = json_object();
    json_t *design = json_object();
    for (size_t i = 1; i < table->column_count; i++) {
        const lw_column *column = &table->columns[i];
        size_t attribute_index = lw_schema_find_input(search->schema, column->name);
        if (attribute_index == LW_NONE) {
            if (!lw_cell_is_missing(column->cells[row]) &&
                !lw_is_same_name(column->name, search->schema->target))
                lw_json_set(&design, column->name, lw_cell_to_json(column, row));
            continue;
        }
        lw_json_set(&values, column->name, lw_cell_to_json(column, row));
        if (!isnan(search->query[attribute_index]))
            lw_json_set(
                &contributions, column->name,
                json_real(search->weights[attribute_index] *
                          lw_case_search_compute_similarity(search, attribute_index, case_index)));
    }
    const json_t *codebook = case_base->codebook;
    const char *code =
        codebook ? lw_json_get_string(design, lw_json_get_string(codebook, "column")) : "";
    json_t *meanings = NULL;
    if (*code && lw_codebook_decode(codebook, code, &meanings, NULL) == LW_OK)
        json_object_update_new(design, meanings);
    return json_pack(
        "{so ss sf so so so}", "id", lw_cell_to_json(table->columns, row), "family",
        lw_string_set_get(&search->schema->classes, case_base->class_indices[case_index]),
        "similarity", fmax(0, 1 - (double)search->dissimilarities[case_index]), "values", values,
        "shares", contributions, "design", design);
}

static json_t *describe_nearest_cases(const lw_case_search *search, size_t max_case_count) {
    json_t *cases = json_array();
    size_t case_index = lw_case_search_find_next(search, LW_NONE);
    for (size_t i = 0; i < max_case_count && case_index != LW_NONE; i++) {
        lw_json_append(&cases, describe_case(search, case_index));
        case_index = lw_case_search_find_next(search, case_index);
    }
    return cases;
}

/* Ensures that the most similar case is returned even if the classifier rejected its family. */
static void include_nearest_family(lw_case_search *search) {
    size_t nearest_index = 0;
    for (size_t i = 0; i < search->case_base->case_count; i++)
        if (search->dissimilarities[i] < search->dissimilarities[nearest_index])
            nearest_index = i;
    search->is_class_searched[search->case_base->class_indices[nearest_index]] = true;
}

static bool has_near_case(const lw_case_search *search, const lw_training_metadata *metadata) {
    size_t nearest_index = lw_case_search_find_next(search, LW_NONE);
    double threshold =
        metadata->has_near_similarity ? metadata->near_similarity : default_near_similarity;
    return nearest_index != LW_NONE && 1 - (double)search->dissimilarities[nearest_index] >=
                                           fmin(max_near_similarity, threshold);
}

lw_status lw_query_case_base(const lw_model *model, const char *const *terms,
                             const lw_case_query_config *config, const lw_context *context,
                             json_t **document, lw_error *error) {
    LW_TRY(lw_require_case_base(model, error));
    const lw_schema *schema = &model->inference.schema;
    LW_AUTO(lw_table_free) lw_table query = {0};
    LW_AUTO(lw_case_search_free) lw_case_search search = {0};
    LW_OWNED double *expert_weights = lw_alloc_zeroed(schema->input_count, sizeof *expert_weights);
    json_auto_t *warnings = json_array();
    if (!expert_weights)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_parse_case_query(model, terms, &query, error));
    LW_TRY(lw_case_search_init(&search, model->inference.case_base, schema, error));
    LW_TRY(encode_query(&query, &search, &warnings, error));

    lw_case_weights weights = model->inference.case_base->weights;
    if (config->expert_score_path) {
        LW_TRY(lw_read_expert_scores(config->expert_score_path, schema, &config->read_config,
                                     context, expert_weights, error));
        weights.expert_weights = expert_weights;
    }
    if (!isnan(config->expert_fraction))
        weights.expert_fraction = config->expert_fraction;
    search.case_weights = &weights;
    lw_case_search_classify(&search);
    lw_case_search_score_cases(&search, false);
    include_nearest_family(&search);

    const char *weight_source = weights.is_learned ? "learned" : "equal";
    if (config->expert_score_path || model->metadata.has_expert_scores)
        weight_source = "expert";
    *document =
        json_pack("{ss sf so sb ss sf so so sO}", "family",
                  lw_string_set_get(&schema->classes, search.predicted_class), "probability",
                  (double)search.probabilities[search.predicted_class], "families",
                  describe_families(&search), "near", has_near_case(&search, &model->metadata),
                  "weights", weight_source, "delta", weights.expert_fraction, "attributes",
                  describe_attributes(&search, &query), "cases",
                  describe_nearest_cases(&search, config->max_case_count), "remarks", warnings);
    return LW_OK;
}
