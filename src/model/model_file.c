/* The model file, in the safetensors layout: the header's length, a JSON header, then the tensors.
 * docs/model-file.md describes it. */
#include "base/file.h"
#include "base/json.h"
#include "model/model_header.h"
#include "model/self_test.h"

#include <string.h>
#include <xxhash.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "tensors are stored in native byte order, which must be little-endian");

static const char format_version[] = "2";
/* Version 2 only adds members to the model header, each with a default. */
static const char readable_versions[] = "1|2";
/* Every header starts with this, so the checksum has a fixed offset. */
static const char header_signature[] = "{\"__metadata__\":{\"format\":\"linewise\",\"checksum\":\"";
static const char *const type_names[] = {[LW_F32] = "F32", [LW_I32] = "I32", [LW_F64] = "F64"};

enum {
    LENGTH_BYTES = 8,
    CHECKSUM_OFFSET = LENGTH_BYTES + sizeof header_signature - 1,
    CHECKSUM_DIGITS = 16,
    CHECKSUM_END = CHECKSUM_OFFSET + CHECKSUM_DIGITS
};

typedef struct {
    char name[80];
    lw_tensor tensor;
} tensor_entry;

/* The tensors in the file's order: doubles first, so that all are aligned with no gaps. */
typedef struct {
    tensor_entry *entries;
    size_t entry_count;
} tensor_list;

static void free_tensor_list(tensor_list *tensors) {
    lw_free_pointer(&tensors->entries);
}

static void append_tensor(tensor_list *tensors, bool lists_doubles, const char *prefix,
                          const lw_tensor *tensor) {
    if ((tensor->type == LW_F64) != lists_doubles)
        return;
    tensor_entry *entry = &tensors->entries[tensors->entry_count++];
    lw_format_string(entry->name, sizeof entry->name, tensor->layer_number ? "%s.%s.%zu" : "%s.%s",
                     prefix, tensor->name, tensor->layer_number);
    entry->tensor = *tensor;
}

static lw_status list_tensors(const lw_model *model, const lw_self_test *test, tensor_list *tensors,
                              lw_error *error) {
    const lw_graph *graph = &model->inference.graph;
    const lw_table *cases =
        model->inference.case_base ? &model->inference.case_base->table : &(const lw_table){0};
    tensors->entries =
        lw_alloc_zeroed(graph->node_count * LW_MAX_NODE_TENSORS + cases->column_count + 2,
                        sizeof *tensors->entries);
    if (!tensors->entries)
        return lw_fail_out_of_memory(error);
    for (size_t index = 0; index < cases->column_count; index++)
        append_tensor(tensors, true, "cases",
                      &(lw_tensor){.name = "column",
                                   .row_count = 1,
                                   .column_count = cases->row_count,
                                   .type = LW_F64,
                                   .layer_number = index + 1,
                                   .data = cases->columns[index].cells});
    for (int lists_doubles = 1; lists_doubles >= 0; lists_doubles--) {
        for (lw_tensor_iterator iterator = {.graph = graph};
             lw_tensor_iterator_advance(&iterator);) {
            char prefix[40];
            lw_format_string(prefix, sizeof prefix, "%zu.%s", iterator.node_index,
                             graph->nodes[iterator.node_index].op->name);
            append_tensor(tensors, lists_doubles, prefix, iterator.tensor);
        }
        append_tensor(tensors, lists_doubles, "selftest", &test->input);
        append_tensor(tensors, lists_doubles, "selftest", &test->expected_output);
    }
    return LW_OK;
}

static json_t *serialize_tensor_header(const lw_tensor *tensor, size_t offset) {
    json_t *shape = json_array();
    if (tensor->matrix_count)
        lw_json_append(&shape, lw_json_create_size(tensor->matrix_count));
    lw_json_append(&shape, lw_json_create_size(tensor->row_count));
    lw_json_append(&shape, lw_json_create_size(tensor->column_count));
    return json_pack("{ss so s[oo]}", "dtype", type_names[tensor->type], "shape", shape,
                     "data_offsets", lw_json_create_size(offset),
                     lw_json_create_size(offset + lw_tensor_count_bytes(tensor)));
}

static void format_checksum(const lw_buffer *file, char digits[CHECKSUM_DIGITS + 1]) {
    unsigned long long checksum =
        XXH3_64bits(file->bytes + CHECKSUM_END, file->length - CHECKSUM_END);
    lw_format_string(digits, CHECKSUM_DIGITS + 1, "%016llx", checksum);
}

static void append_header(const lw_model *model, const tensor_list *tensors, lw_buffer *file) {
    json_auto_t *model_header = lw_serialize_model_header(model);
    LW_AUTO(lw_buffer_free) lw_buffer model_json = {0};
    lw_json_dump(model_header, JSON_COMPACT, &model_json);
    json_auto_t *header = json_pack("{s{ss ss ss ss}}", "__metadata__", "format", "linewise",
                                    "checksum", "0000000000000000", "version", format_version,
                                    "model", model_json.failed ? NULL : model_json.bytes);
    size_t offset = 0;
    for (const tensor_entry *entry = tensors->entries;
         entry < tensors->entries + tensors->entry_count; entry++) {
        lw_json_set(&header, entry->name, serialize_tensor_header(&entry->tensor, offset));
        offset += lw_tensor_count_bytes(&entry->tensor);
    }
    uint64_t length = 0;
    lw_buffer_append_bytes(file, (const char *)&length, LENGTH_BYTES);
    lw_json_dump(header, JSON_COMPACT, file);
    while (!file->failed && file->length % LW_CACHE_LINE_SIZE)
        lw_buffer_append_string(file, " ");
    length = file->length - LENGTH_BYTES;
    if (!file->failed)
        memcpy(file->bytes, &length, LENGTH_BYTES);
}

lw_status lw_model_to_bytes(const lw_model *model, void **bytes, size_t *length, lw_error *error) {
    *bytes = NULL;
    LW_AUTO(lw_self_test_free) lw_self_test test = {0};
    LW_AUTO(free_tensor_list) tensor_list tensors = {0};
    LW_AUTO(lw_buffer_free) lw_buffer file = {0};
    LW_TRY(lw_self_test_init(&test, model, error));
    LW_TRY(lw_self_test_generate(&test, model, error));
    LW_TRY(list_tensors(model, &test, &tensors, error));
    append_header(model, &tensors, &file);
    for (size_t index = 0; index < tensors.entry_count; index++)
        lw_buffer_append_bytes(&file, tensors.entries[index].tensor.data,
                               lw_tensor_count_bytes(&tensors.entries[index].tensor));
    LW_TRY(lw_buffer_check_allocation(&file, error));
    if (file.length > LW_MAX_FILE_SIZE)
        return lw_fail(error, LW_BAD_DATA, "the model has %zu bytes; expected at most %zu GiB",
                       file.length, LW_MAX_FILE_SIZE >> 30);
    char digits[CHECKSUM_DIGITS + 1];
    format_checksum(&file, digits);
    memcpy(file.bytes + CHECKSUM_OFFSET, digits, CHECKSUM_DIGITS);
    *length = file.length;
    *bytes = lw_move_pointer(&file.bytes);
    return LW_OK;
}

lw_status lw_model_save(const lw_model *model, const char *path, lw_error *error) {
    LW_OWNED void *bytes = NULL;
    size_t length = 0;
    LW_TRY(lw_model_to_bytes(model, &bytes, &length, error));
    return lw_file_write(path, &(lw_buffer){.bytes = bytes, .length = length}, error);
}

static bool has_model_signature(const lw_buffer *file) {
    return file->length >= CHECKSUM_END &&
           memcmp(file->bytes + LENGTH_BYTES, header_signature, sizeof header_signature - 1) == 0;
}

bool lw_is_model_file(const char *path) {
    LW_AUTO(lw_buffer_free) lw_buffer prefix = {0};
    return lw_is_regular_file(path) &&
           lw_file_read_prefix(path, CHECKSUM_END, &prefix, NULL) == LW_OK &&
           has_model_signature(&prefix);
}

static lw_status read_tensors(const json_t *header, const tensor_list *tensors, const char *data,
                              size_t data_size, lw_error *error) {
    size_t offset = 0;
    for (const tensor_entry *entry = tensors->entries;
         entry < tensors->entries + tensors->entry_count; entry++) {
        json_auto_t *expected = serialize_tensor_header(&entry->tensor, offset);
        if (!expected)
            return lw_fail_out_of_memory(error);
        size_t byte_count = lw_tensor_count_bytes(&entry->tensor);
        if (!json_equal(json_object_get(header, entry->name), expected) ||
            byte_count > data_size - offset)
            return lw_fail(
                error, LW_BAD_DATA,
                "the tensor '%s' does not match the graph: expected %zu bytes of %s at offset %zu",
                entry->name, byte_count, type_names[entry->tensor.type], offset);
        memcpy(entry->tensor.data, data + offset, byte_count);
        offset += byte_count;
    }
    return LW_OK;
}

static lw_status prepare_graph(lw_graph *graph, lw_error *error) {
    for (const lw_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (node->op->validate_tensors && !node->op->validate_tensors(node))
            return lw_fail(error, LW_BAD_DATA,
                           "a tensor of node %td ('%s') has an index out of range",
                           node - graph->nodes, node->op->name);
    return lw_graph_pack_weights(graph, false, error);
}

static lw_status prepare_case_base(lw_model *model, lw_error *error) {
    const lw_table *table = &model->inference.case_base->table;
    size_t class_count = model->inference.schema.classes.count;
    for (const lw_column *column = table->columns; column < table->columns + table->column_count;
         column++)
        for (size_t row = 0; row < table->row_count; row++)
            if (lw_cell_get_string_index(column->cells[row]) == LW_NONE
                    ? column == table->columns
                    : lw_cell_get_string_index(column->cells[row]) >= column->strings.count)
                return lw_fail(error, LW_BAD_DATA,
                               "row %zu of the case base's column '%s' has an invalid string "
                               "index; expected one below %zu",
                               row + 1, column->name, column->strings.count);
    LW_TRY(lw_case_base_build_index(model->inference.case_base, &model->inference.schema, error));
    return class_count == model->inference.schema.classes.count
               ? LW_OK
               : lw_fail(error, LW_BAD_DATA,
                         "the case base has %zu classes, but the header lists %zu",
                         model->inference.schema.classes.count, class_count);
}

static lw_status parse_model(const lw_buffer *file, lw_model *model, lw_error *error) {
    if (!has_model_signature(file))
        return lw_fail(error, LW_BAD_DATA,
                       "the file does not start with the signature of a linewise model");
    uint64_t length;
    memcpy(&length, file->bytes, LENGTH_BYTES);
    char digits[CHECKSUM_DIGITS + 1];
    format_checksum(file, digits);
    if (length > file->length - LENGTH_BYTES ||
        length % LW_CACHE_LINE_SIZE != LW_CACHE_LINE_SIZE - LENGTH_BYTES ||
        memcmp(digits, file->bytes + CHECKSUM_OFFSET, CHECKSUM_DIGITS) != 0)
        return lw_fail(error, LW_BAD_DATA,
                       "the file is truncated or corrupt: its length (%zu bytes) or checksum (%s) "
                       "does not match its header",
                       file->length, digits);
    json_auto_t *header = json_loadb(file->bytes + LENGTH_BYTES, length, 0, NULL);
    const json_t *metadata = json_object_get(header, "__metadata__");
    const char *version = lw_json_get_string(metadata, "version");
    if (header && !lw_matches_keyword(version, strlen(version), readable_versions))
        return lw_fail(error, LW_BAD_DATA,
                       "the format version is %s; expected at most %s. Upgrade linewise", version,
                       format_version);
    json_auto_t *model_header = json_loads(lw_json_get_string(metadata, "model"), 0, NULL);
    if (!model_header)
        return lw_fail(error, LW_BAD_DATA,
                       "the header is not valid JSON, or has no member 'model'");
    LW_TRY(lw_parse_model_header(model_header, file->length, model, error));
    LW_AUTO(lw_self_test_free) lw_self_test test = {0};
    LW_AUTO(free_tensor_list) tensor_list tensors = {0};
    LW_TRY(lw_self_test_init(&test, model, error));
    LW_TRY(list_tensors(model, &test, &tensors, error));
    LW_TRY(read_tensors(header, &tensors, file->bytes + LENGTH_BYTES + length,
                        file->length - LENGTH_BYTES - length, error));
    LW_TRY(model->inference.case_base ? prepare_case_base(model, error)
                                      : prepare_graph(&model->inference.graph, error));
    return lw_self_test_verify(&test, model, error);
}

lw_status lw_model_parse_file(const char *name, const lw_buffer *file, lw_model **model,
                              lw_error *error) {
    *model = NULL;
    LW_AUTO(lw_model_release) lw_model *loaded = lw_alloc_zeroed(1, sizeof *loaded);
    if (!loaded)
        return lw_fail_out_of_memory(error);
    lw_error reason;
    lw_status status = parse_model(file, loaded, &reason);
    if (status != LW_OK)
        return lw_fail(error, status, "cannot use %s as a model: %s", name, reason.message);
    *model = lw_move_pointer(&loaded);
    return LW_OK;
}

lw_status lw_model_from_bytes(const void *bytes, size_t length, lw_model **model, lw_error *error) {
    return lw_model_parse_file(
        "the byte array", &(lw_buffer){.bytes = (char *)bytes, .length = length}, model, error);
}

lw_status lw_model_load(const char *path, lw_model **model, lw_error *error) {
    *model = NULL;
    LW_AUTO(lw_buffer_free) lw_buffer file = {0};
    LW_TRY(lw_file_read(path, &file, error));
    return lw_model_parse_file(path, &file, model, error);
}
