/* A deployment is a recipe that has a model. It has stored versions, of which one is active. */
#pragma once

#include "platform/thread.h"
#include "prediction/batch_prediction.h"
#include "station/core/counters.h"

#include <stdatomic.h>

/* A loaded, immutable version of a recipe's model. It is reference-counted. */
typedef struct {
    lw_model *model;
    int64_t number;
    lw_prediction_config prediction_config; /* the station's, with limits that the model accepts */
    atomic_size_t reference_count;
} lw_model_version;

/* Lives as long as the station. Only `name` is public outside core/. */
struct lw_deployment {
    char name[LW_NAME_SIZE];          /* the recipe */
    lw_model_version *active_version; /* under the station's mutex */
    lw_mutex order_mutex; /* held to append to a forecast's history, and to change the version */
    atomic_size_t outcome_counts[LW_OUTCOME_COUNT];
};

/* Deploys the `path_count` model files, at start-up. Each is the recipe that its file's stem names.
 * The file becomes the active version if it differs from the one of the previous start; otherwise
 * the version that was active last stays active. Returns LW_BAD_CALL if a forecast cannot apply
 * --limit, or if the station has classifiers and none can apply --max-escape. */
lw_status lw_deploy_models(lw_station *station, const char *const *paths, size_t path_count,
                           lw_error *error);
/* If the station has one deployment, assigns the records that have no recipe to it. */
lw_status lw_adopt_collected_records(lw_station *station, lw_error *error);
/* Frees the deployments. Only lw_station_destroy calls it. */
void lw_free_deployments(lw_station *station);

/* Returns the number of deployments. */
size_t lw_get_deployment_count(const lw_station *station);
/* Returns the deployment at `index`, or NULL past the last. */
lw_deployment *lw_get_deployment(const lw_station *station, size_t index);
/* Returns the deployment of the recipe `name`, in any letter case; NULL if it has no model. */
lw_deployment *lw_find_deployment(const lw_station *station, const char *name);

/* Returns a new reference to the active version; NULL if `deployment` is NULL. */
lw_model_version *lw_acquire_version(lw_station *station, lw_deployment *deployment);
/* Releases the reference `*version`, which may be NULL, and sets it to NULL. Suits LW_AUTO. */
void lw_release_version(lw_model_version **version);

/* Fills the empty `file` with the version `number`. Returns LW_BAD_CALL if it does not exist. */
lw_status lw_read_version_file(lw_station *station, const lw_deployment *deployment, int64_t number,
                               lw_buffer *file, lw_error *error);
/* Activates the version `number`. Predictions in progress finish with the previous version. */
lw_status lw_promote_version(lw_station *station, lw_deployment *deployment, int64_t number,
                             lw_error *error);
