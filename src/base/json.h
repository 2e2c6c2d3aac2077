/* Helpers for Jansson that propagate allocation failures: a container to which a member could not
 * be added becomes NULL, and json_pack rejects NULL. The lw_json_create_* functions return a new
 * reference, or NULL if out of memory. */
#pragma once

#include "base/text.h"

#include <jansson.h>

/* Appends `value` and steals its reference. On failure, releases `*array` and sets it to NULL. */
void lw_json_append(json_t **array, json_t *value);
/* Sets `key` to `value` and steals its reference. On failure, releases `*object` and sets it to
 * NULL. */
void lw_json_set(json_t **object, const char *key, json_t *value);
/* Creates a real number, or JSON null if `value` is not finite. */
json_t *lw_json_create_number(double value);
/* Creates an array of such numbers, or JSON null if `values` is NULL. */
json_t *lw_json_create_number_array(const double *values, size_t value_count);
/* Creates an integer. */
json_t *lw_json_create_size(size_t value);
/* Appends the serialized `value` to `output`. `flags` are those of json_dumps. */
void lw_json_dump(const json_t *value, size_t flags, lw_buffer *output);

/* Returns the number at `key`, or 0 if it is absent or has another type. */
double lw_json_get_number(const json_t *object, const char *key);
/* Returns the integer at `key`, or 0 if it is absent or has another type. */
size_t lw_json_get_size(const json_t *object, const char *key);
/* Returns the string at `key`, which `object` owns, or "" if it is absent or has another type. */
const char *lw_json_get_string(const json_t *object, const char *key);
