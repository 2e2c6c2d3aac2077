/* Dead code elimination: one C file with only the declarations that the entry points reach. It
 * parses only the subset of C that this project's sources use. */
#pragma once

#include "base/buffer.h"

/* Appends the reachable code to `output`. `sources` is a sequence of files, each after a line
 * "#file PATH", in an order in which they would compile. A PATH may recur, and has the same scope.
 *
 * - All of the file "entry" is reachable, and so is whatever reachable code names.
 * - A definition in the file "override" replaces any other of the same name.
 * - A name that is private to DIRECTORY/STEM.c becomes DIRECTORY_STEM__NAME. The files of the
 *   kernel set share one scope, and their names become kernels__NAME.
 * - Functions outside "entry" become static.
 * - Of the macros in preprocessor conditions, only LW_SET_PLAIN is defined. */
lw_status lw_eliminate_dead_code(const char *sources, lw_buffer *output, lw_error *error);
