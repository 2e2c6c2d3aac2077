/* From the content of a routed message to its records and their predictions. */
#pragma once

#include "station/core/deployment.h"
#include "station/core/record_batch.h"

/* A message that is being ingested. Nothing is owned. */
typedef struct {
    lw_station *station;
    lw_message message;
    const char *name;                  /* of the message, in notes and in `read_config` */
    const lw_read_config *read_config; /* has the content as its attachment */
    lw_record_batch *batch;            /* receives the records */
} lw_ingestion_request;

/* Fills the request's batch with records that `version` has predicted. Fails if the message as a
 * whole cannot be read. */
lw_status lw_predict_records(const lw_ingestion_request *request, const lw_model_version *version,
                             lw_error *error);
/* The same with no model: the records are only parsed. */
lw_status lw_collect_records(const lw_ingestion_request *request, lw_error *error);
