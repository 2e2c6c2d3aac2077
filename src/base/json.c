#include "base/json.h"

#include <math.h>

static void release_container(json_t **container) {
    json_decref(*container);
    *container = NULL;
}

void lw_json_append(json_t **array, json_t *value) {
    if (json_array_append_new(*array, value) != 0)
        release_container(array);
}

void lw_json_set(json_t **object, const char *key, json_t *value) {
    if (json_object_set_new(*object, key, value) != 0)
        release_container(object);
}

json_t *lw_json_create_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *lw_json_create_number_array(const double *values, size_t value_count) {
    json_t *array = values ? json_array() : json_null();
    for (size_t i = 0; values && i < value_count; i++)
        lw_json_append(&array, lw_json_create_number(values[i]));
    return array;
}

json_t *lw_json_create_size(size_t value) {
    return json_integer((json_int_t)value);
}

static int append_chunk(const char *bytes, size_t length, void *output) {
    lw_buffer_append_bytes(output, bytes, length);
    return 0;
}

void lw_json_dump(const json_t *value, size_t flags, lw_buffer *output) {
    output->failed |= json_dump_callback(value, append_chunk, output, flags | JSON_ENCODE_ANY) != 0;
}

double lw_json_get_number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

size_t lw_json_get_size(const json_t *object, const char *key) {
    return (size_t)json_integer_value(json_object_get(object, key));
}

const char *lw_json_get_string(const json_t *object, const char *key) {
    const char *string = json_string_value(json_object_get(object, key));
    return string ? string : "";
}
