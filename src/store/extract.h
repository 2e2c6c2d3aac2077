/* Extraction of a store's records as one table, for training, evaluation or prediction. */
#pragma once

#include "data/schema.h"
#include "store/store.h"

/* The workpiece's code in a Bosch Rexroth file. It substitutes for a model's group column. */
#define LW_WORKPIECE_COLUMN "id code"

typedef enum {
    LW_ALL_RECORDS,
    LW_LABELLED_RECORDS, /* all records if none has a label, or if the roles have no target */
    /* The remaining values select from the split that a station's retraining uses. */
    LW_TRAINING_RECORDS, /* labelled and not in the test set; of series, the first three quarters */
    LW_TEST_RECORDS,     /* labelled and in the test set; of series, the last quarter */
    LW_SAMPLED_RECORDS   /* the test records that were drawn at random for labelling */
} lw_record_subset;

typedef struct {
    const lw_schema *roles; /* names the id, group and target columns */
    const char *recipe;     /* may be NULL if the store has only one */
    lw_record_subset subset;
    int64_t after_record; /* only the records with a higher number are read */
} lw_record_query;

/* Returns the group of the part that has these `rows` of `table`; empty if it has none. */
lw_short_string lw_get_group_name(const lw_table *table, const lw_schema *roles, const size_t *rows,
                                  size_t row_count);
/* Tests whether parts with this group, id or content of `length` bytes are in the test set, which
 * no retraining uses. One key in four is. */
bool lw_is_test_key(const char *key, size_t length);

/* Fills the empty `table` with the usable records of `query`, in a transaction of its own. Fails if
 * there are none, unless the subset is LW_TEST_RECORDS or LW_SAMPLED_RECORDS. */
lw_status lw_store_extract_table(lw_store *store, lw_record_query query, lw_table *table,
                                 lw_error *error);
/* Sets the column `name`, which is added if it is missing, to `text` from `first_row` on. */
lw_status lw_fill_column(lw_table *table, const char *name, size_t first_row, const char *text,
                         lw_error *error);
