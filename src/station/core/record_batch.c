#include "station/core/record_batch.h"

#include <stdlib.h>

void lw_record_batch_clear_records(lw_record_batch *batch) {
    for (size_t i = 0; i < batch->record_count; i++) {
        lw_record *record = &batch->records[i];
        free(record->id);
        free(record->label);
        lw_buffer_free(&record->content);
        lw_buffer_free(&record->predictions);
        lw_buffer_free(&record->channel_means);
    }
    free(batch->records);
    batch->records = NULL;
    batch->record_count = 0;
}

void lw_record_batch_free(lw_record_batch *batch) {
    lw_record_batch_clear_records(batch);
    *batch = (lw_record_batch){0};
}
