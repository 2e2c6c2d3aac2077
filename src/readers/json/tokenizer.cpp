#include "readers/json/tokenizer.h"

#include <cstdlib>
#include <cstring>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

namespace {

struct token_handler : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, token_handler> {
    lw_tokens *tokens = nullptr;
    size_t open_indices[LW_MAX_JSON_DEPTH + 1] = {}; /* of the enclosing arrays and objects */
    size_t depth = 0;
    bool is_out_of_memory = false;

    bool add_token(lw_token_kind kind, const char *text, unsigned length) {
        if (tokens->count == tokens->capacity) {
            size_t capacity = 2 * tokens->capacity + 1024;
            void *items = capacity < (1U << 29)
                              ? realloc(tokens->items, capacity * sizeof(lw_token))
                              : nullptr;
            is_out_of_memory = !items;
            if (is_out_of_memory)
                return false;
            tokens->items = static_cast<lw_token *>(items);
            tokens->capacity = capacity;
        }
        tokens->items[tokens->count++] = {text, length, 1, kind & 7U};
        return true;
    }
    bool begin_container(lw_token_kind kind) {
        if (depth > LW_MAX_JSON_DEPTH)
            return false;
        open_indices[depth++] = tokens->count;
        return add_token(kind, "", 0);
    }
    bool end_container(unsigned item_count) {
        lw_token &token = tokens->items[open_indices[--depth]];
        token.length = item_count;
        token.subtree_size = (tokens->count - open_indices[depth]) & 0x1fffffffU;
        return true;
    }

    /* The callbacks that RapidJSON requires */
    bool Null() {
        return add_token(LW_JSON_NULL, "", 0);
    }
    bool Bool(bool value) {
        return add_token(LW_JSON_STRING, value ? "true" : "false", value ? 4 : 5);
    }
    bool RawNumber(const char *text, unsigned length, bool) {
        return add_token(LW_JSON_NUMBER, text, length);
    }
    bool String(const char *text, unsigned, bool) {
        return add_token(LW_JSON_STRING, text, static_cast<unsigned>(strlen(text)));
    }
    bool StartObject() {
        return begin_container(LW_JSON_OBJECT);
    }
    bool EndObject(unsigned item_count) {
        return end_container(item_count);
    }
    bool StartArray() {
        return begin_container(LW_JSON_ARRAY);
    }
    bool EndArray(unsigned item_count) {
        return end_container(item_count);
    }
};

} // namespace

lw_status lw_tokenize_json(char *text, lw_tokens *tokens, size_t *error_offset,
                           const char **reason) {
    using namespace rapidjson;
    constexpr unsigned flags = kParseInsituFlag | kParseNumbersAsStringsFlag | kParseNanAndInfFlag |
                               kParseStopWhenDoneFlag | kParseTrailingCommasFlag;
    token_handler handler;
    handler.tokens = tokens;
    CrtAllocator allocator;
    Reader reader(&allocator);
    InsituStringStream stream(text);
    unsigned item_count = 0;
    if (!handler.begin_container(LW_JSON_ARRAY))
        return LW_NO_MEMORY;
    for (SkipWhitespace(stream); stream.Peek(); SkipWhitespace(stream), item_count++) {
        ParseResult result = reader.Parse<flags>(stream, handler);
        if (!result.IsError())
            continue;
        *error_offset = result.Offset();
        *reason =
            result.Code() == kParseErrorTermination ? nullptr : GetParseError_En(result.Code());
        return handler.is_out_of_memory ? LW_NO_MEMORY : LW_BAD_DATA;
    }
    handler.end_container(item_count);
    return LW_OK;
}
