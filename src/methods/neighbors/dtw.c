/* 1-nearest-neighbor classification under dynamic time warping. The model stores the preprocessed
 * training curves. */
#include "graph/operators.h"
#include "methods/method.h"

#include <math.h>
#include <string.h>

typedef struct {
    double band_fraction; /* the radius of the Sakoe-Chiba band, over the step count */
} dtw_config;

static const lw_option_spec specs[] = {
    {.info = {"band", "FRACTION",
              "dtw: maximum time warp, as a fraction of the curve length (default 0.1)",
              LW_FOR_TRAIN},
     .type = LW_OPTION_NUMBER,
     .min_value = 0,
     .max_value = 1,
     .default_value = "0.1",
     .field_offset = offsetof(dtw_config, band_fraction)}};

static const lw_option_group dtw_options = {.config_size = sizeof(dtw_config), LW_SPECS(specs)};

static lw_status fit_dtw(const lw_fit_request *request, const void *config, lw_fit_result *result,
                         lw_error *error) {
    const lw_training_set *set = &request->training_set;
    lw_graph *graph = &result->graph;
    LW_AUTO(lw_matrix_free) lw_matrix x = {0};
    LW_TRY(lw_add_feature_extractor(request, graph, error));
    LW_TRY(lw_compute_features(set, graph, &x, error));
    double band_radius = round(((const dtw_config *)config)->band_fraction *
                               (double)lw_graph_get_output_shape(graph).step_count);
    size_t node = lw_graph_add_node(
        graph,
        (lw_node_spec){.op = &lw_op_nearest_warped,
                       .inputs = {graph->node_count - 1},
                       .settings = {(double)x.row_count, (double)set->output_count, band_radius}});
    LW_TRY(lw_graph_check_status(graph, error));
    memcpy(lw_graph_get_tensor_data(graph, node, LW_NEAREST_REFERENCES), x.data,
           x.row_count * x.column_count * sizeof(float));
    int32_t *labels = lw_graph_get_tensor_data(graph, node, LW_NEAREST_CLASSES);
    for (size_t row = 0; row < x.row_count; row++)
        labels[row] = (int32_t)lw_training_set_get_label(set, row);
    result->details = json_pack("{so}", "band_steps", lw_json_create_size((size_t)band_radius));
    return LW_OK;
}

const lw_method lw_method_dtw = {.name = "dtw", .option_group = &dtw_options, .fit_graph = fit_dtw};
