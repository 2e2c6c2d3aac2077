/* A message, and the batch of records that it becomes between its arrival and its commit. */
#pragma once

#include "station/core/counters.h"

/* Nothing is owned. */
typedef struct {
    /* "http", "folder", "mqtt", "stdin", "replay" or LW_TRAINING_DATA_SOURCE */
    const char *source;
    const char *recipe;    /* from its route, topic or directory; may be NULL */
    const char *id;        /* the sender's id, if it is separate from the content; may be NULL */
    const char *file_name; /* NULL unless the message is a file */
    lw_buffer content;
    bool is_too_large; /* the content is then not stored */
    /* The name of the output that delivers its verdicts through the outbox. NULL if the sender
     * waits for the response, and sends the message again if it gets none. */
    const char *output;
    double queued_seconds; /* how long it has waited in the inbox */
} lw_message;

/* One part, or one machine's new readings. Owns its strings and buffers. */
typedef struct {
    char *id;
    bool has_stable_id; /* the same part has the same id when it is sent again */
    lw_buffer content;
    bool is_table;  /* `content` is from lw_content_pack; otherwise the message's bytes */
    bool is_usable; /* for training and as history */
    bool is_in_test_set;
    char *label;           /* may be NULL */
    lw_buffer predictions; /* JSON Lines: one object for each row of the result table */
    lw_record_outcome outcome;
    double uncertainty;      /* orders the labelling queue */
    bool is_novel;           /* out of distribution */
    lw_buffer channel_means; /* doubles */
    /* Set by the commit; for a duplicate, those of the original record */
    int64_t number;
    double time;           /* in seconds since the Unix epoch */
    int64_t model_version; /* 0 if no model predicted it */
} lw_record;

typedef struct lw_record_batch lw_record_batch;

/* The records of one message. Start it zeroed. It owns only `records`. */
struct lw_record_batch {
    /* The caller may set these four before lw_ingest_message. */
    const char *file_path; /* a watched file, whose outcome the commit stores; may be NULL */
    const char *file_state;
    int64_t inbox_number; /* of the message that the commit deletes from the inbox, or 0 */
    bool is_retained;     /* the message is dropped, with no verdict, if it is a duplicate */

    /* Set by lw_ingest_message */
    char recipe[LW_NAME_SIZE];
    const char *source;
    const char *output;
    lw_deployment *deployment; /* NULL if the recipe has no model */
    int64_t model_version;     /* 0 if no model predicted it */
    bool has_unknown_recipe;   /* the station has models, but none for this recipe */
    double arrival_time;       /* by lw_get_monotonic_seconds */
    lw_record *records;
    size_t record_count;

    /* Set by lw_commit_batches */
    int64_t delivery_number; /* in the outbox, or 0 */
    bool is_commit_finished;
    lw_status commit_status;
    lw_record_batch *next; /* among the pending batches */
};

/* Frees the records of `batch`, and keeps its other members. */
void lw_record_batch_clear_records(lw_record_batch *batch);
/* Frees the records, and zeroes `batch`. */
void lw_record_batch_free(lw_record_batch *batch);
