/* The store's two durable queues. All functions run within a transaction.
 *
 * The inbox holds messages that a connector has acknowledged and the station has yet to predict.
 * The outbox holds verdicts that their output has yet to confirm. One transaction deletes a message
 * from the inbox, inserts its records and appends its verdicts to the outbox. */
#pragma once

#include "base/buffer.h"
#include "store/store.h"

/* Owns its strings and content. */
typedef struct {
    int64_t number; /* assigned by the store, in order of arrival */
    double time;    /* of arrival, in seconds since the Unix epoch */
    char *source;
    char *output; /* the name of the output that delivers its verdicts */
    char *recipe;
    bool is_retained;  /* an MQTT retained message, which the broker repeats at each subscription */
    bool is_too_large; /* `content` is then empty */
    lw_buffer content;
} lw_inbox_message;

typedef struct {
    lw_inbox_message *messages;
    size_t message_count;
    size_t capacity;
} lw_inbox_batch;

/* The verdicts for one message. Owns its strings. */
typedef struct {
    int64_t number; /* increases with each delivery, and is never reused */
    char *recipe;
    char *verdicts; /* JSON Lines */
} lw_delivery;

typedef struct {
    lw_delivery *deliveries;
    size_t delivery_count;
    size_t capacity;
} lw_delivery_batch;

/* Appends a copy of `message` to `batch`, in memory only. Returns false if out of memory. */
bool lw_inbox_batch_append(lw_inbox_batch *batch, const lw_inbox_message *message);
/* Both free the members of `batch` and leave it empty. */
void lw_inbox_batch_free(lw_inbox_batch *batch);
void lw_delivery_batch_free(lw_delivery_batch *batch);

/* Inserts the messages of `batch`; their `number` is ignored. */
void lw_store_append_inbox(lw_store *store, const lw_inbox_batch *batch);
/* Reads up to `max_count` of the oldest messages into the empty `batch`; fewer if they are large.
 */
void lw_store_read_inbox(lw_store *store, size_t max_count, lw_inbox_batch *batch);
/* Deletes the message `number`. */
void lw_store_delete_inbox_message(lw_store *store, int64_t number);
/* Returns the number of messages; an upper bound if some were deleted out of order. */
size_t lw_store_count_inbox(lw_store *store);

/* Inserts a delivery of the JSON Lines `verdicts` for `output`, and returns its number. */
int64_t lw_store_append_outbox(lw_store *store, const char *output, const char *recipe,
                               const char *verdicts);
/* Reads up to `max_count` deliveries of `output` that follow the number `after` into the empty
 * `batch`; fewer if they are large. */
void lw_store_read_outbox(lw_store *store, const char *output, int64_t after, size_t max_count,
                          lw_delivery_batch *batch);
/* Deletes the deliveries of `output` up to and including the number `last`. */
void lw_store_clear_outbox(lw_store *store, const char *output, int64_t last);
/* Returns the number of deliveries of all outputs. */
size_t lw_store_count_outbox(lw_store *store);
