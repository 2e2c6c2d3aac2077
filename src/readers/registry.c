#include "readers/registry.h"

#include "readers/common.h"

/* One line per reader, in probing order. Delimited text matches any content, so it is last. */
#define FOR_EACH_READER(APPLY)                                                                     \
    APPLY(lw_xlsx_reader)                                                                          \
    APPLY(lw_json_reader)                                                                          \
    APPLY(lw_ts_reader)                                                                            \
    APPLY(lw_delimited_reader)

#define DECLARE_READER(reader) extern const lw_reader reader;
#define LIST_READER(reader) &(reader),

FOR_EACH_READER(DECLARE_READER)

static const lw_reader *const readers[] = {FOR_EACH_READER(LIST_READER)};

const lw_reader *lw_find_reader(const lw_buffer *content, bool requires_utf8) {
    for (size_t i = 0; i < LW_COUNT(readers); i++)
        if (readers[i]->requires_utf8 == requires_utf8 && readers[i]->matches_content(content))
            return readers[i];
    return NULL;
}

bool lw_is_data_file(const char *name) {
    size_t stem_length = lw_get_stem_length(name);
    size_t extension_length = lw_get_length_without_gzip_suffix(name) - stem_length;
    if (name[0] == '~' || lw_matches_keyword(name, stem_length, "readme|license|licence"))
        return false;
    for (size_t i = 0; i < LW_COUNT(readers); i++)
        if (readers[i]->extensions &&
            lw_matches_keyword(name + stem_length, extension_length, readers[i]->extensions))
            return true;
    return false;
}

lw_short_string lw_format_data_extensions(void) {
    lw_short_string list = {""};
    for (size_t i = LW_COUNT(readers); i--;) {
        size_t length = strlen(list.text);
        if (readers[i]->extensions)
            lw_format_string(list.text + length, sizeof list.text - length, "%s%s",
                             length ? "|" : "", readers[i]->extensions);
    }
    return list;
}
