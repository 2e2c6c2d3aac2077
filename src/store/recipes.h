/* The assignment of records to recipes. A part that was collected with no model may have no recipe.
 * All functions run within a transaction. */
#pragma once

#include "store/store.h"

/* Returns the record of the latest attempt at the part `id` of `recipe`, or else of no recipe; 0 if
 * there is none. */
int64_t lw_store_find_part(lw_store *store, const char *recipe, const char *id);
/* Assigns every attempt at the part of `record` to `recipe`, if that record has no recipe. */
void lw_store_adopt_part(lw_store *store, const char *recipe, int64_t record);
/* Assigns the records with no recipe to `recipe`, unless the store has had a model for another
 * recipe. Unusable records are included only if `includes_unreadable`. Returns their count. */
size_t lw_store_adopt_records(lw_store *store, const char *recipe, bool includes_unreadable);
