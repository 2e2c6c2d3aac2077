/* The inbox lets a connector acknowledge a message before it is predicted, so that a slow
 * prediction never delays the connector's protocol. */
#pragma once

#include "station/core/health.h"
#include "store/queues.h"

extern const lw_component lw_inbox_component;

/* Returns once the messages are on the disk; the connector may acknowledge them then. */
lw_status lw_submit_messages(lw_station *station, const lw_inbox_batch *batch, lw_error *error);
/* Predicts and commits the inbox's messages in order, until lw_close_inbox. Runs on its own thread.
 */
void lw_process_inbox(lw_station *station);
/* Makes lw_process_inbox return after its current batch. The other messages stay in the store. */
void lw_close_inbox(lw_station *station);
/* Tests whether lw_process_inbox has returned. */
bool lw_has_inbox_stopped(const lw_station *station);
/* Tests whether no message waits to be predicted. Returns false if the store cannot be read. */
bool lw_is_inbox_empty(lw_station *station);
