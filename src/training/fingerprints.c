#include "training/fingerprints.h"

#include "base/text.h"

/* In printable characters, of 6 bits each */
enum { FINGERPRINT_LENGTH = 8 };

static lw_short_string format_fingerprint(const lw_examples *examples, size_t example) {
    uint64_t hash = lw_hash_example(examples, example);
    lw_short_string fingerprint = {""};
    for (size_t i = 0; i < FINGERPRINT_LENGTH; i++, hash >>= 6)
        fingerprint.text[i] = (char)('?' + (hash & 63));
    return fingerprint;
}

lw_status lw_compute_fingerprints(const char *previous_fingerprints, const lw_training_set *set,
                                  char **fingerprints, lw_error *error) {
    LW_AUTO(lw_buffer_free) lw_buffer buffer = {0};
    lw_buffer_append_string(&buffer, previous_fingerprints ? previous_fingerprints : "");
    for (size_t i = 0; i < set->indices.count; i++)
        lw_buffer_append_string(&buffer,
                                format_fingerprint(set->examples, set->indices.indices[i]).text);
    LW_TRY(lw_buffer_check_allocation(&buffer, error));
    *fingerprints = lw_move_pointer(&buffer.bytes);
    return LW_OK;
}

lw_status lw_find_fingerprinted_examples(const char *fingerprints, const lw_examples *examples,
                                         bool *is_match, size_t *match_count, lw_error *error) {
    LW_AUTO(lw_string_set_free) lw_string_set known = {0};
    size_t length = fingerprints ? strlen(fingerprints) : 0;
    for (size_t offset = 0; offset + FINGERPRINT_LENGTH <= length; offset += FINGERPRINT_LENGTH)
        if (lw_string_set_add_bytes(&known, fingerprints + offset, FINGERPRINT_LENGTH) == LW_NONE)
            return lw_fail_out_of_memory(error);
    *match_count = 0;
    for (size_t i = 0; i < examples->count; i++) {
        is_match[i] = lw_string_set_find(&known, format_fingerprint(examples, i).text) != LW_NONE;
        *match_count += is_match[i];
    }
    return LW_OK;
}
