#include "station/core/verdicts.h"

#include "base/json.h"
#include "data/table.h"

#include <string.h>
#include <xxhash.h>

static void append_array_items(const char *lines, lw_buffer *array) {
    for (const char *line = lines; *line;) {
        size_t length = strcspn(line, "\n");
        lw_buffer_append_string(array, array->length > 1 ? ",\n" : "");
        lw_buffer_append_bytes(array, line, length);
        line += length + (line[length] == '\n');
    }
}

void lw_format_json_array(const char *lines, lw_buffer *array) {
    lw_buffer_append_string(array, "[");
    append_array_items(lines, array);
    lw_buffer_append_string(array, "]\n");
}

void lw_format_predictions(const lw_record *records, size_t record_count, lw_buffer *array) {
    lw_buffer_append_string(array, "[");
    for (size_t i = 0; i < record_count; i++) {
        append_array_items(lw_buffer_get_string(&records[i].predictions), array);
        array->failed |= records[i].predictions.failed;
    }
    lw_buffer_append_string(array, "]\n");
}

void lw_record_mark_unpredicted(lw_record *record, const char *verdict, const char *note) {
    json_auto_t *row =
        json_pack("{ss sn ss? ss}", "id", record->id, "prediction", "verdict", verdict, "note",
                  lw_is_utf8(note, strlen(note)) ? note : "the message cannot be parsed");
    lw_buffer_clear(&record->predictions);
    lw_json_dump(row, 0, &record->predictions);
    lw_buffer_append_string(&record->predictions, "\n");
    record->outcome = LW_OUTCOME_NOT_PREDICTED;
}

void lw_record_mark_duplicate(lw_record *record, const char *stored_array) {
    lw_buffer_clear(&record->predictions);
    /* Each line is an object followed by "," or "]", and the first is preceded by "[". */
    for (const char *line = stored_array; line && *line; line += strcspn(line, "\n") + 1) {
        size_t start = line == stored_array;
        size_t length = strcspn(line, "\n");
        if (length < start + strlen("{},") || !line[length])
            break;
        lw_buffer_append_bytes(&record->predictions, line + start, length - start - strlen("},"));
        lw_buffer_append_format(
            &record->predictions, ", \"duplicate\": true, \"model_version\": %s}\n",
            record->model_version ? lw_format_short_number((double)record->model_version).text
                                  : "null");
    }
    record->outcome = LW_OUTCOME_DUPLICATE;
}

void lw_format_verdicts(const lw_record *record, lw_buffer *lines) {
    /* Record numbers alone repeat between stations, and after a backup is restored. */
    double key[] = {record->time, (double)record->model_version};
    unsigned long long hash =
        XXH3_64bits_withSeed(key, sizeof key, XXH3_64bits(record->id, strlen(record->id)));
    size_t row_index = 0;
    for (const char *line = lw_buffer_get_string(&record->predictions); *line; row_index++) {
        size_t length = strcspn(line, "\n");
        lw_buffer_append_bytes(lines, line, length - strlen("}"));
        lw_buffer_append_format(lines, ", \"verdict_id\": \"%lld-%016llx-%zu\"}\n",
                                (long long)record->number, hash, row_index);
        line += length + (line[length] == '\n');
    }
    lines->failed |= record->predictions.failed;
}
