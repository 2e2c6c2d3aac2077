#include "model/model.h"

#include "base/parallel.h"
#include "cases/case_search.h"

#include <stdlib.h>

void lw_model_free(lw_model *model) {
    if (!model)
        return;
    lw_inference_model *inference = &model->inference;
    lw_schema_free(&inference->schema);
    lw_graph_free(&inference->graph);
    if (inference->case_base)
        lw_case_base_free(inference->case_base);
    free(inference->case_base);
    free(inference->scale.half_widths);
    free(inference->calibration.bad_scores);
    lw_training_metadata_free(&model->metadata);
    json_decref(model->seconds);
    json_decref(model->charts);
    free(model->job);
    free(model);
}

const char *lw_model_input_at(const lw_model *model, size_t index) {
    const lw_schema *schema = &model->inference.schema;
    return index < schema->input_count ? schema->inputs[index].name : NULL;
}

const char *lw_model_class_at(const lw_model *model, size_t index) {
    const lw_string_set *classes = &model->inference.schema.classes;
    return index < classes->count ? lw_string_set_get(classes, index) : NULL;
}

const char *lw_model_category_at(const lw_model *model, size_t input, size_t index) {
    const lw_schema *schema = &model->inference.schema;
    const lw_string_set *categories =
        input < schema->input_count ? &schema->inputs[input].categories : NULL;
    return categories && index < categories->count ? lw_string_set_get(categories, index) : NULL;
}

const char *lw_model_get_warning(const lw_model *model) {
    return !model->inference.case_base && isinf(model->inference.schema.inputs[0].max_gap)
               ? "this model has format version 1, which stores no acceptance limits and no gap "
                 "lengths; retrain it to add those checks"
               : NULL;
}

size_t lw_model_outputs(const lw_model *model) {
    return lw_schema_get_output_count(&model->inference.schema);
}

typedef struct {
    const lw_inference_model *model;
    lw_curve_selection selection;
    size_t shard_size; /* queries per task */
    float *outputs;
    _Atomic bool is_out_of_memory;
} search_batch;

static void search_shard(void *user_data, size_t shard_index, size_t worker_index) {
    (void)worker_index;
    search_batch *batch = user_data;
    LW_AUTO(lw_case_search_free) lw_case_search search = {0};
    if (lw_case_search_init(&search, batch->model->case_base, &batch->model->schema, NULL) !=
        LW_OK) {
        batch->is_out_of_memory = true;
        return;
    }
    size_t end = lw_min((shard_index + 1) * batch->shard_size, batch->selection.count);
    for (size_t index = shard_index * batch->shard_size; index < end; index++)
        lw_case_search_predict(&search, &batch->selection.curves[batch->selection.indices[index]],
                               batch->outputs +
                                   index * lw_inference_get_output_width(batch->model));
}

lw_status lw_model_compute_outputs(const lw_model *model, lw_curve_selection selection,
                                   const lw_context *context, const char *stage_name,
                                   float *outputs, lw_error *error) {
    if (!model->inference.case_base)
        return lw_graph_predict(&model->inference.graph, selection, context, stage_name, outputs,
                                error);
    size_t thread_count = lw_get_thread_count(context);
    search_batch batch = {.model = &model->inference,
                          .selection = selection,
                          .shard_size = selection.count / thread_count + 1,
                          .outputs = outputs};
    lw_run_parallel(thread_count, lw_divide_round_up(selection.count, batch.shard_size),
                    search_shard, &batch);
    return batch.is_out_of_memory ? lw_fail_out_of_memory(error) : LW_OK;
}
