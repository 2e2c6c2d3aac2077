/* Splits delimited text into records of fields, with libcsv. */
#pragma once

#include "base/text.h"

#include <csv.h>

/* In bytes. */
#define LW_MAX_RECORD_SIZE ((size_t)16 << 20)

/* A byte range within the parser's `bytes`. */
typedef struct {
    size_t offset;
    size_t length;
} lw_field_span;

/* Set the first five members and zero the rest. */
typedef struct {
    const char *cursor; /* borrowed; the text ends in a NUL and contains no other */
    const char *end;
    size_t next_line; /* the 1-based line at `cursor` */
    char separator;   /* a space means any run of blanks */
    const char *path; /* borrowed; for messages */
    /* The current record */
    size_t line;
    const char *start;
    lw_field_span *fields;
    size_t field_count;
    size_t filled_count; /* field_count without trailing empty fields */
    /* Private */
    lw_buffer bytes;
    size_t field_capacity;
    struct csv_parser csv;
    bool is_initialized;
    bool is_complete;
} lw_record_parser;

/* Reads the next record that has a non-empty field. At the end of the text, field_count is 0. */
lw_status lw_record_parser_read_next(lw_record_parser *parser, lw_error *error);
/* Frees the parser's buffers, but not its text. */
void lw_record_parser_free(lw_record_parser *parser);

/* Returns a field of the current record, trimmed and NUL-terminated; "" if `index` is out of range.
 * It is valid until the next record is read. */
static inline const char *lw_get_field_text(const lw_record_parser *parser, size_t index) {
    return index < parser->field_count ? parser->bytes.bytes + parser->fields[index].offset : "";
}

/* Returns the length of lw_get_field_text, in bytes. */
static inline size_t lw_get_field_length(const lw_record_parser *parser, size_t index) {
    return index < parser->field_count ? parser->fields[index].length : 0;
}
