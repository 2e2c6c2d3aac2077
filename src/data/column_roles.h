/* Infers the role of a column that no option names: identifier, group or label. */
#pragma once

#include "base/context.h"
#include "data/grouping.h"
#include "data/schema.h"

/* Tests whether `name` is that of a part identifier, such as "serial" or "part_no". */
bool lw_is_named_like_identifier(const char *name);
/* Writes the column that identifies the workpiece or batch of each example, borrowed, or NULL. It
 * is never an input of `schema`, nor in config->inputs or config->categories. `target` may be NULL.
 */
lw_status lw_find_group_column(const lw_grouping *grouping, const lw_schema *schema,
                               const lw_column *target, const lw_role_config *config,
                               const lw_column **group, lw_error *error);
/* Unless config->group is specified, sets schema->group to the result of lw_find_group_column, logs
 * a note, and makes that column string-typed in `table`, which is the table of `grouping`. */
lw_status lw_set_default_group(lw_table *table, const lw_grouping *grouping, lw_schema *schema,
                               const lw_column *target, const lw_role_config *config,
                               const lw_context *context, lw_error *error);
/* Writes the column that most likely holds class labels, borrowed, or NULL. */
lw_status lw_find_label_column(const lw_grouping *grouping, const lw_role_config *config,
                               const lw_column **label, lw_error *error);
