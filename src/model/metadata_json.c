#include "model/metadata_json.h"

#include "base/json.h"

/* The members of `record` that are stored in typed fields instead of the report. */
static const char *const typed_keys[] = {"options",   "examples", "examples_before",
                                         "method",    "typical",  "seen",
                                         "clustered", "scored",   "least_near"};

static json_t *serialize_options(const lw_options *options) {
    json_t *object = json_object();
    for (size_t index = 0; options && index < options->entry_count; index++)
        lw_json_set(&object, options->entries[index].name,
                    json_string(options->entries[index].text));
    return object;
}

static json_t *serialize_prototypes(const lw_schema *schema,
                                    const lw_class_prototypes *prototypes) {
    const double *points = prototypes->values;
    json_t *classes = json_array();
    for (size_t output = 0; output < lw_schema_get_output_count(schema); output++) {
        json_t *channels = json_array();
        for (size_t channel = 0; channel < schema->input_count; channel++) {
            lw_json_append(&channels, lw_json_create_number_array(points, prototypes->point_count));
            points += prototypes->point_count;
        }
        lw_json_append(&classes, channels);
    }
    return classes;
}

/* The file keeps a network's warm start fields among the method's reported details. */
static json_t *serialize_network_details(const lw_training_metadata *metadata) {
    json_t *reported = json_object_get(metadata->report, "details");
    json_t *details = json_object();
    /* json_copy would drop a member that it cannot allocate without failing. */
    if (json_is_object(reported) && json_object_update(details, reported) != 0) {
        json_decref(details);
        return NULL;
    }
    lw_json_set(&details, "head", lw_json_create_size(metadata->head_index));
    lw_json_set(&details, "corrects_ridge", json_boolean(metadata->fits_ridge_residual));
    return details;
}

json_t *lw_serialize_training_metadata(const lw_model *model) {
    const lw_training_metadata *metadata = &model->metadata;
    json_t *record = json_pack("{so so}", "options", serialize_options(metadata->options),
                               "examples", lw_json_create_size(metadata->example_count));
    if (metadata->method)
        lw_json_set(&record, "method", json_string(metadata->method));
    if (json_object_update(record, metadata->report) != 0) {
        json_decref(record);
        return NULL;
    }
    if (metadata->previous_example_count)
        lw_json_set(&record, "examples_before",
                    lw_json_create_size(metadata->previous_example_count));
    if (metadata->head_index)
        lw_json_set(&record, "details", serialize_network_details(metadata));
    if (metadata->fingerprints)
        lw_json_set(&record, "seen", json_string(metadata->fingerprints));
    if (metadata->prototypes.values)
        lw_json_set(&record, "typical",
                    serialize_prototypes(&model->inference.schema, &metadata->prototypes));
    if (metadata->has_near_similarity)
        lw_json_set(&record, "least_near", json_real(metadata->near_similarity));
    if (model->inference.case_base) {
        lw_json_set(&record, "clustered", json_boolean(metadata->is_clustered));
        lw_json_set(&record, "scored", json_boolean(metadata->has_expert_scores));
    }
    return record;
}

static lw_status parse_options(json_t *object, lw_options **options, lw_error *error) {
    LW_TRY(lw_options_new(options, error));
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value) {
        if (json_is_string(value))
            LW_TRY(lw_options_set_saved_value(*options, name, json_string_value(value), error));
    }
    return LW_OK;
}

/* `curve_index` counts over the outputs and, within each, over the channels. */
static const json_t *get_prototype_points(const json_t *classes, const lw_schema *schema,
                                          size_t curve_index) {
    return json_array_get(json_array_get(classes, curve_index / schema->input_count),
                          curve_index % schema->input_count);
}

static lw_status parse_prototypes(const json_t *classes, const lw_schema *schema,
                                  lw_class_prototypes *prototypes, lw_error *error) {
    size_t curve_count = lw_schema_get_output_count(schema) * schema->input_count;
    size_t point_count = json_array_size(get_prototype_points(classes, schema, 0));
    if (!point_count)
        return LW_OK;
    for (size_t curve = 0; curve < curve_count; curve++) {
        size_t actual_count = json_array_size(get_prototype_points(classes, schema, curve));
        if (actual_count != point_count)
            return lw_fail(
                error, LW_BAD_DATA,
                "curve %zu of the header member 'record.typical' has %zu points; expected %zu",
                curve, actual_count, point_count);
    }
    prototypes->point_count = point_count;
    prototypes->values = lw_alloc_zeroed(curve_count, point_count * sizeof *prototypes->values);
    if (!prototypes->values)
        return lw_fail_out_of_memory(error);
    for (size_t index = 0; index < curve_count * point_count; index++) {
        const json_t *point = json_array_get(
            get_prototype_points(classes, schema, index / point_count), index % point_count);
        prototypes->values[index] = json_is_number(point) ? json_number_value(point) : NAN;
    }
    return LW_OK;
}

lw_status lw_parse_training_metadata(json_t *record, lw_model *model, lw_error *error) {
    lw_training_metadata *metadata = &model->metadata;
    const json_t *details = json_object_get(record, "details");
    *metadata = (lw_training_metadata){
        .example_count = lw_json_get_size(record, "examples"),
        .validation_rmse = lw_json_get_number(json_object_get(record, "validation"), "rmse"),
        .previous_example_count = lw_json_get_size(record, "examples_before"),
        .head_index = lw_json_get_size(details, "head"),
        .fits_ridge_residual = json_is_true(json_object_get(details, "corrects_ridge")),
        .is_clustered = json_is_true(json_object_get(record, "clustered")),
        .has_expert_scores = json_is_true(json_object_get(record, "scored")),
        .has_near_similarity = json_object_get(record, "least_near") != NULL,
        .near_similarity = lw_json_get_number(record, "least_near"),
        .report = json_incref(record)};
    if (!lw_set_string(&metadata->method, lw_json_get_string(record, "method")) ||
        !lw_set_string(&metadata->fingerprints, json_string_value(json_object_get(record, "seen"))))
        return lw_fail_out_of_memory(error);
    LW_TRY(parse_options(json_object_get(record, "options"), &metadata->options, error));
    LW_TRY(parse_prototypes(json_object_get(record, "typical"), &model->inference.schema,
                            &metadata->prototypes, error));
    for (size_t index = 0; index < LW_COUNT(typed_keys); index++)
        json_object_del(record, typed_keys[index]);
    return LW_OK;
}
