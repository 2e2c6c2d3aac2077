#include "data/column_roles.h"

#include "base/memory.h"
#include "data/levels.h"

enum {
    MIN_NAMED_GROUP_COUNT = 3, /* fewer groups leave too little to train on in each fold */
    MIN_STRING_GROUP_COUNT = 5,
    MIN_NUMBERED_GROUP_COUNT = 8,
    MIN_TABLE_GROUP_COUNT = 20, /* fewer strings in a table are a category */
    MAX_LABEL_COUNT = 50,
    MAX_UNNAMED_LABEL_COUNT = 20
};

/* In order of increasing priority. */
typedef enum { NO_IDENTIFIER, OTHER_IDENTIFIER, BATCH_IDENTIFIER, PART_IDENTIFIER } identifier_kind;

static const char part_words[] =
    "workpiece|piece|part|serial|sn|specimen|sample|assembly|wafer|dmc|"
    "vin|barcode|werkstück|werkstueck|bauteil|teil|serien|prüfling|pruefling|rohling|工件|id";
static const char batch_words[] =
    "batch|lot|charge|chargen|los|coil|melt|experiment|trial|group|批次|heat|pallet|"
    "palette|paletten|schmelze|schmelzen|bramme|brammen|gebinde|auftrags|fertigungsauftrag|"
    "workorder";
static const char quantity_words[] =
    "temperature|temp|humidity|pressure|rpm|feed|force|torque|angle|voltage|current|power|load|"
    "mass|"
    "weight|length|width|height|depth|thickness|diameter|size|hardness|wear|age|time|duration|peak|"
    "level|setpoint|setting|temperatur|feuchte|druck|drehzahl|vorschub|kraft|drehmoment|winkel|"
    "spannung|strom|gewicht|dicke|durchmesser|stufe|sollwert";
static const char identifier_suffixes[] = "id|no|nr|num|number|nummer|code|serial|name|key|号|编号";
static const char label_words[] =
    "label|labels|class|target|y|state|status|result|outcome|verdict|judgement|judgment|quality|"
    "fault|failure|defect|anomaly|reject|scrap|ok|nok|ng|pass|passed|fail|failed|good|bad|ergebnis|"
    "klasse|zustand|bewertung|fehler|结果|标签";
static const char setting_words[] =
    "operator|shift|program|programme|recipe|machine|station|line|tool|spindle|supplier|material|"
    "variant|product|model|cavity|nest|fixture|channel|mode|speed|unit|site|plant|day|bediener|"
    "schicht|programm|maschine";
static const char word_separators[] = " _-.#/()[]";

/* Returns the length of the first word, which ends at a separator or, in camel case, before a
 * capital. */
static size_t get_word_length(const char *name) {
    size_t length = strcspn(name, word_separators);
    for (size_t i = 1; i < length; i++)
        if (name[i] >= 'A' && name[i] <= 'Z' && name[i - 1] >= 'a' && name[i - 1] <= 'z')
            return i;
    return length;
}

static bool has_word(const char *name, const char *words) {
    for (size_t length; *name; name += length + strspn(name + length, word_separators)) {
        length = get_word_length(name);
        if (lw_matches_keyword(name, length, words))
            return true;
    }
    return false;
}

/* Tests whether `name` is one of `words`, alone or followed by a suffix such as "id". */
static bool matches_identifier_name(const char *name, const char *words) {
    char compact[48];
    size_t length = 0;
    for (; *name && length < sizeof compact; name++)
        if (!strchr(word_separators, *name))
            compact[length++] = *name;
    for (size_t split = 1; !*name && split <= length; split++)
        if (lw_matches_keyword(compact, split, words) &&
            (split == length ||
             lw_matches_keyword(compact + split, length - split, identifier_suffixes)))
            return true;
    return false;
}

static identifier_kind classify_identifier_name(const char *name) {
    return matches_identifier_name(name, part_words)    ? PART_IDENTIFIER
           : matches_identifier_name(name, batch_words) ? BATCH_IDENTIFIER
           : has_word(name, "id|no|nr|serial")          ? OTHER_IDENTIFIER
                                                        : NO_IDENTIFIER;
}

bool lw_is_named_like_identifier(const char *name) {
    return classify_identifier_name(name) == PART_IDENTIFIER;
}

/* Tests whether every level is a string with a digit, such as "W017". */
static bool are_serial_strings(const lw_levels *levels, const lw_column *column) {
    for (size_t i = 0; i < levels->level_count; i++) {
        size_t string_index = lw_cell_get_string_index(levels->levels[i].value);
        if (string_index != LW_NONE &&
            !strpbrk(lw_string_set_get(&column->strings, string_index), "0123456789"))
            return false;
    }
    return column->type == LW_COLUMN_STRING;
}

/* Unlike settings, serial numbers are not round, and are long or fill one block of examples each.
 */
static bool are_serial_numbers(const lw_levels *levels, size_t example_count) {
    size_t round_count = 0;
    bool are_long = true;
    for (size_t i = 0; i < levels->level_count; i++) {
        round_count += fmod(levels->levels[i].value, 5) == 0;
        are_long &= levels->levels[i].value >= 1e5;
    }
    size_t block_count = 0;
    for (size_t i = 0; i < example_count; i++)
        block_count += levels->level_indices[i] != LW_NONE &&
                       (!i || levels->level_indices[i] != levels->level_indices[i - 1]);
    return round_count < levels->level_count && (are_long || block_count == levels->level_count);
}

static void find_level_range(const lw_levels *levels, double *min, double *max) {
    *min = INFINITY;
    *max = -INFINITY;
    for (size_t i = 0; i < levels->level_count; i++) {
        *min = fmin(*min, levels->levels[i].value);
        *max = fmax(*max, levels->levels[i].value);
    }
}

/* Tests whether the integer levels fill at least 80% of their span and start where a numbering
 * does: at 0 or 1, or at 100 or above. Set points are further apart, and the readings of a coarse
 * sensor usually start elsewhere, or have a unit or a quantity's name. */
static bool is_dense_numbering(const lw_levels *levels, const lw_column *column) {
    double min;
    double max;
    find_level_range(levels, &min, &max);
    return (double)levels->level_count >= 0.8 * (max - min + 1) &&
           (min == 0 || min == 1 || min >= 100) && !column->unit &&
           !has_word(column->name, quantity_words) && !has_word(column->name, setting_words);
}

/* Tests whether the name is usual for a batch number, although it can denote a quantity. */
static bool has_batch_number_name(const lw_column *column) {
    return lw_matches_keyword(column->name, strlen(column->name), "charge|coil|heat");
}

/* Tests whether some class occurs at only one level, and that level has no other class. */
static lw_status has_class_level(const lw_levels *levels, const lw_levels *classes,
                                 size_t example_count, bool *result, lw_error *error) {
    LW_OWNED size_t *first_classes =
        lw_alloc_zeroed(levels->level_count, 2 * sizeof *first_classes);
    if (!first_classes)
        return lw_fail_out_of_memory(error);
    size_t *first_class_sizes = first_classes + levels->level_count;
    for (size_t i = 0; classes->level_count && i < example_count; i++) {
        size_t level = levels->level_indices[i];
        size_t label = classes->level_indices[i];
        if (level == LW_NONE || label == LW_NONE)
            continue;
        first_classes[level] = first_class_sizes[level] ? first_classes[level] : label;
        first_class_sizes[level] += label == first_classes[level];
    }
    *result = false;
    for (size_t i = 0; classes->level_count && i < levels->level_count; i++)
        *result |= first_class_sizes[i] == levels->levels[i].example_count &&
                   first_class_sizes[i] == classes->levels[first_classes[i]].example_count &&
                   first_class_sizes[i] >= levels->example_count / levels->level_count;
    return LW_OK;
}

static bool is_name_listed(const char *list, const char *name) {
    return lw_list_contains_name(list ? list : "", name);
}

/* Tests whether the values of a column without an identifier's name look like identifiers. */
static bool has_identifier_values(const lw_grouping *grouping, const lw_schema *schema,
                                  const lw_column *column, const lw_levels *levels) {
    if (2 * lw_levels_get_max_size(levels) > levels->example_count)
        return false;
    bool has_suffix = classify_identifier_name(column->name) == OTHER_IDENTIFIER;
    if (schema->kind == LW_INPUT_ROWS)
        return levels->level_count >= MIN_TABLE_GROUP_COUNT &&
               (has_suffix || are_serial_strings(levels, column) ||
                (has_batch_number_name(column) && is_dense_numbering(levels, column)));
    if (column->type == LW_COLUMN_STRING || has_suffix)
        return levels->level_count >= MIN_STRING_GROUP_COUNT;
    return grouping->example_count < grouping->table->row_count &&
           levels->level_count >= MIN_NUMBERED_GROUP_COUNT &&
           (are_serial_numbers(levels, grouping->example_count) ||
            is_dense_numbering(levels, column));
}

/* Sets `score` to 0 if the column cannot be the group. Of two candidates the higher score wins. */
static lw_status score_group_column(const lw_grouping *grouping, const lw_schema *schema,
                                    const lw_column *column, const lw_levels *classes,
                                    size_t *score, lw_error *error) {
    identifier_kind kind = classify_identifier_name(column->name);
    *score = 0;
    /* These are also names of physical quantities. */
    if (lw_matches_keyword(column->name, strlen(column->name),
                           column->type == LW_COLUMN_STRING ? "heat"
                                                            : "charge|coil|heat|melt|schmelze"))
        kind = NO_IDENTIFIER;
    if (!kind && column->type != LW_COLUMN_STRING && !has_batch_number_name(column) &&
        grouping->example_count == grouping->table->row_count)
        return LW_OK;
    LW_AUTO(lw_levels_free) lw_levels levels = {0};
    LW_TRY(lw_levels_find(&levels, grouping, column, LW_REDUCE_CONSTANT, grouping->example_count,
                          error));
    if (levels.level_count < MIN_NAMED_GROUP_COUNT || levels.level_count == levels.example_count ||
        (levels.has_fractions && column->type != LW_COLUMN_STRING))
        return LW_OK;
    if (kind <= OTHER_IDENTIFIER) {
        bool is_label = false; /* such as a finer name of the fault */
        if (levels.level_count < 3 * classes->level_count)
            LW_TRY(has_class_level(&levels, classes, grouping->example_count, &is_label, error));
        if (is_label || !has_identifier_values(grouping, schema, column, &levels))
            return LW_OK;
    }
    /* Rank by whether the values repeat throughout, then by name, then by level count. */
    bool repeats_throughout = 3 * levels.level_count <= 2 * levels.example_count;
    size_t priority = (size_t)kind + (repeats_throughout ? PART_IDENTIFIER + 1 : 0);
    *score = priority * grouping->example_count + levels.level_count;
    return LW_OK;
}

lw_status lw_find_group_column(const lw_grouping *grouping, const lw_schema *schema,
                               const lw_column *target, const lw_role_config *config,
                               const lw_column **group, lw_error *error) {
    const lw_table *table = grouping->table;
    *group = NULL;
    /* Series with a time column are validated in time order. */
    if (schema->kind == LW_INPUT_SERIES && grouping->time)
        return LW_OK;
    LW_AUTO(lw_levels_free) lw_levels classes = {0};
    if (target)
        LW_TRY(lw_levels_find(&classes, grouping, target, LW_REDUCE_CONSTANT,
                              schema->has_classes ? LW_MAX_CLASSES : MAX_UNNAMED_LABEL_COUNT,
                              error));
    size_t best_score = 0;
    for (const lw_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (column == target || column == grouping->id || column == grouping->time ||
            column->type == LW_COLUMN_TIMESTAMP || column->source == LW_SOURCE_IMPLICIT_ID)
            continue;
        size_t score;
        LW_TRY(score_group_column(grouping, schema, column, &classes, &score, error));
        if (score <= best_score || lw_schema_find_input(schema, column->name) != LW_NONE ||
            is_name_listed(config->inputs, column->name) ||
            is_name_listed(config->categories, column->name))
            continue;
        best_score = score;
        *group = column;
    }
    return LW_OK;
}

lw_status lw_set_default_group(lw_table *table, const lw_grouping *grouping, lw_schema *schema,
                               const lw_column *target, const lw_role_config *config,
                               const lw_context *context, lw_error *error) {
    /* A warm start inherits the group's name, which the new data may lack. */
    if (config->group || (schema->group && lw_table_find_column(table, schema->group)))
        return LW_OK;
    lw_free_pointer(&schema->group);
    const lw_column *group;
    LW_TRY(lw_find_group_column(grouping, schema, target, config, &group, error));
    if (!group)
        return LW_OK;
    lw_column *column = &table->columns[group - table->columns];
    if (!lw_column_convert_to_strings(column, table->row_count) ||
        !lw_set_string(&schema->group, column->name))
        return lw_fail_out_of_memory(error);
    column->type = LW_COLUMN_STRING;
    column->is_string_typed = true;
    lw_log_note(context,
                "using column '%s' as the group: it is not an input, and examples with the same "
                "value stay in the same fold; override this with --group COL or --group none",
                column->name);
    return LW_OK;
}

/* Tests whether the levels are consecutive integers from -1, 0 or 1, as class numbers are. */
static bool are_class_numbers(const lw_levels *levels) {
    double min;
    double max;
    find_level_range(levels, &min, &max);
    return fabs(min) <= 1 && max - min <= (double)levels->level_count;
}

/* Sets `score` to 0 if the column is unlikely to hold labels. */
static lw_status score_label_column(const lw_grouping *grouping, const lw_column *column,
                                    const lw_role_config *config, size_t *score, lw_error *error) {
    LW_AUTO(lw_levels_free) lw_levels levels = {0};
    *score = 0;
    LW_TRY(lw_levels_find(&levels, grouping, column, LW_REDUCE_CONSTANT, MAX_LABEL_COUNT, error));
    if (!levels.level_count || (levels.has_fractions && column->type != LW_COLUMN_STRING))
        return LW_OK;
    size_t conforming_level;
    LW_TRY(lw_levels_find_conforming(&levels, column, NULL, &conforming_level, error));
    if (levels.level_count == 1) { /* a fault that is named for nonconforming parts only */
        *score = column->type == LW_COLUMN_STRING && conforming_level == LW_NONE &&
                 levels.example_count < grouping->example_count &&
                 has_word(column->name, label_words);
        return LW_OK;
    }
    bool has_repeats = 2 * levels.level_count <= grouping->example_count;
    bool has_label_name = has_repeats && has_word(column->name, label_words);
    *score = 4 * (size_t)(conforming_level != LW_NONE) + 2 * (size_t)has_label_name;
    if (*score || !has_repeats || levels.level_count > MAX_UNNAMED_LABEL_COUNT || config->inputs ||
        classify_identifier_name(column->name) || has_word(column->name, setting_words))
        return LW_OK;
    /* In a table of single rows, small integers are common among the inputs too. */
    const lw_table *table = grouping->table;
    bool may_be_numbered = grouping->example_count < table->row_count || column == table->columns ||
                           column == table->columns + table->column_count - 1;
    *score = column->type == LW_COLUMN_STRING ? levels.level_count < MIN_STRING_GROUP_COUNT ||
                                                    !are_serial_strings(&levels, column)
                                              : may_be_numbered && are_class_numbers(&levels);
    return LW_OK;
}

lw_status lw_find_label_column(const lw_grouping *grouping, const lw_role_config *config,
                               const lw_column **label, lw_error *error) {
    const lw_table *table = grouping->table;
    size_t best_score = 0;
    *label = NULL;
    for (const lw_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (column->is_string_typed || column == grouping->time ||
            column->type == LW_COLUMN_TIMESTAMP)
            continue;
        size_t score;
        LW_TRY(score_label_column(grouping, column, config, &score, error));
        if (score <= best_score || is_name_listed(config->inputs, column->name))
            continue;
        best_score = score;
        *label = column;
    }
    return LW_OK;
}
