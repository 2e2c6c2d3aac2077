/* Loading of the program's optional modules. */
#pragma once

#include <stddef.h>

/* Loads the module `module_name` (without a file extension) from the executable's directory or its
 * installation's lib/linewise, and returns the address of `symbol_name`. The module stays loaded,
 * and its symbols are visible to libraries that it loads. On failure, returns NULL and writes the
 * loader's message to `reason`, of `reason_size` bytes. */
void *lw_load_module_symbol(const char *module_name, const char *symbol_name, char *reason,
                            size_t reason_size);
