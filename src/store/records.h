/* The records, their contents and their labels. All functions run within a transaction. A record is
 * identified by its number, and a model version of 0 means that no model predicted it. */
#pragma once

#include "base/buffer.h"
#include "store/store.h"

/* The source of the records that were supplied as training data instead of coming from the line. */
#define LW_TRAINING_DATA_SOURCE "given"

/* The columns of a new record. Nothing is owned. */
typedef struct {
    double time; /* in seconds since the Unix epoch */
    const char *recipe;
    const char *id;
    bool counts_attempts; /* number the records that have this recipe and id, from 1 */
    int64_t hash;         /* for duplicate detection; 0 for none */
    const char *source;
    bool is_usable;
    bool is_in_test_set;
    double sample_probability; /* of being drawn for labelling */
    int64_t model_version;
    double uncertainty;
    bool is_novel;
    lw_buffer channel_means; /* doubles; zeroed to exclude the record from drift detection */
    const char *predictions; /* a JSON array */
    bool is_table;           /* `content` is from lw_content_pack; otherwise the message's bytes */
    lw_buffer content;
} lw_record_row;

/* What a duplicate takes from the record that it repeats. */
typedef struct {
    int64_t number;
    double time;
    int64_t model_version;
    bool has_label;
    const char *predictions; /* valid until the next search or the end of the transaction */
} lw_original_record;

/* Inserts a record with its content, and returns its number. */
int64_t lw_store_insert_record(lw_store *store, const lw_record_row *row);
/* Finds the record with this `hash`, `recipe` and `id`. Returns false if there is none, or if
 * `hash` is 0. */
bool lw_store_find_original_record(lw_store *store, int64_t hash, const char *recipe,
                                   const char *id, lw_original_record *original);
/* Replaces the model version, uncertainty, usability and predictions of the record `number` with
 * those of `row`. */
void lw_store_update_prediction(lw_store *store, int64_t number, const lw_record_row *row);
/* Sets the label of the record `number`, or removes it if `label` is NULL, and logs the change with
 * its `source`. */
void lw_store_set_label(lw_store *store, int64_t number, const char *label, const char *source);

/* Returns the recipe of the record `number`, valid until the next call or the end of the
 * transaction; NULL if there is no such record. */
const char *lw_store_get_record_recipe(lw_store *store, int64_t number);
/* Appends the content of the record `number` to `content`. Returns false if there is none. */
bool lw_store_read_content(lw_store *store, int64_t number, lw_buffer *content, bool *is_table);

/* A range of the usable records of one machine. */
typedef struct {
    const char *recipe;
    const char *id;
    bool is_training_data; /* selects LW_TRAINING_DATA_SOURCE, or else every other source */
    int64_t first_record;  /* inclusive */
    int64_t end_record;    /* exclusive */
    bool is_newest_first;  /* then at most 100,000 records are visited */
} lw_history_query;

/* `content` is valid only during the call. Returns false to stop the iteration. */
typedef bool (*lw_content_callback)(void *user_data, int64_t number, lw_buffer content);

/* Calls `callback` for each record of `query`. */
void lw_store_visit_history(lw_store *store, const lw_history_query *query,
                            lw_content_callback callback, void *user_data);

/* Stored curves have the means of at most this many channels. */
enum { LW_MAX_CHANNEL_MEANS = 64 };

/* What drift detection uses of a record. */
typedef struct {
    int64_t number;
    bool is_novel;
    double channel_means[LW_MAX_CHANNEL_MEANS];
} lw_drift_sample;

/* These three consider the records that `model_version` predicted and that have channel means. The
 * readers write to the zeroed `samples`. Each returns a count of at most `max_count`. */
size_t lw_store_count_drift_samples(lw_store *store, int64_t model_version, size_t max_count);
/* Reads the newest records, in descending order. */
size_t lw_store_read_newest_drift_samples(lw_store *store, int64_t model_version, size_t max_count,
                                          lw_drift_sample *samples);
/* Reads the oldest records before `end_record`, in ascending order. */
size_t lw_store_read_oldest_drift_samples(lw_store *store, int64_t model_version,
                                          int64_t end_record, size_t max_count,
                                          lw_drift_sample *samples);
