/* The queries behind the HTTP API. All functions run within a transaction. Those that return JSON
 * return a new array with one object per row, whose keys are the SQL column names, or NULL if out
 * of memory. */
#pragma once

#include "base/json.h"
#include "data/table.h"
#include "store/store.h"

/* Lists the 50 newest model versions of `recipe`. */
json_t *lw_store_list_versions(lw_store *store, const char *recipe);
/* Lists the 50 newest activations of a version of `recipe`. */
json_t *lw_store_list_activations(lw_store *store, const char *recipe);
/* Returns the number of labelled records of `recipe`. */
int64_t lw_store_count_labelled_records(lw_store *store, const char *recipe);
/* Returns one row with the count and the error of the 1,000 newest sampled, labelled records of
 * `model_version`: the misclassification rate if `has_classes`, or else the mean absolute error. */
json_t *lw_store_compute_sample_error(lw_store *store, const char *recipe, int64_t model_version,
                                      bool has_classes);

/* Lists the 25 newest records of `recipe`, or of every recipe if it is NULL. */
json_t *lw_store_list_newest_records(lw_store *store, const char *recipe);
/* Lists the 25 most uncertain records of `recipe` that are neither labelled nor sampled; none if
 * `recipe` is NULL. */
json_t *lw_store_list_uncertain_records(lw_store *store, const char *recipe);
/* Lists the 25 newest unlabelled records that are sampled records of `recipe` or, if it is NULL,
 * that are usable. */
json_t *lw_store_list_unlabelled_records(lw_store *store, const char *recipe);
/* Lists only the record `number`, with its predictions. */
json_t *lw_store_list_record_details(lw_store *store, int64_t number);

/* Fills the empty `table` with up to 1,000 records that follow the number `*cursor`, as strings,
 * and sets `*cursor` to the last of them. */
void lw_store_export_records(lw_store *store, int64_t *cursor, lw_table *table);
