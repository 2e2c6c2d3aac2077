/* Depth-first, pre-order traversal of directory trees. It follows symbolic links. */
#pragma once

#include "platform/filesystem.h"

typedef struct lw_directory_walk lw_directory_walk;

/* The order of the roots, and of the entries within a directory. */
typedef enum {
    LW_WALK_BY_NAME,             /* natural order: "run2" precedes "run10" */
    LW_WALK_BY_MODIFICATION_TIME /* subdirectories, then files from oldest to newest, ties by name
                                  */
} lw_walk_order;

typedef enum {
    LW_WALK_FILE,                 /* a regular file */
    LW_WALK_DIRECTORY,            /* its entries follow, unless it is skipped */
    LW_WALK_UNREADABLE_DIRECTORY, /* reported after its LW_WALK_DIRECTORY entry */
    LW_WALK_INACCESSIBLE,         /* its metadata cannot be read */
    LW_WALK_OTHER                 /* a device, a pipe, a dangling link or a directory cycle */
} lw_walk_entry_type;

/* The strings are valid until the next entry is read. */
typedef struct {
    lw_walk_entry_type type;
    const char *path;           /* starts with the root */
    const char *name;           /* the last component of `path` */
    const char *top_level_name; /* the name of the ancestor at depth 1; `name` if depth <= 1 */
    size_t depth;               /* 0 for a root */
    lw_file_info info;          /* set only for LW_WALK_FILE */
    int error_number;           /* the errno value of an unreadable or inaccessible entry */
} lw_walk_entry;

/* Starts a traversal of the NULL-terminated `root_paths`, which may also name files. On failure,
 * returns NULL and sets errno. */
lw_directory_walk *lw_directory_walk_open(const char *const *root_paths, lw_walk_order order);
/* Writes the next entry to `entry`. Returns false at the end. */
bool lw_directory_walk_read_entry(lw_directory_walk *walk, lw_walk_entry *entry);
/* Skips the descendants of the entry that was read last. */
void lw_directory_walk_skip_subtree(lw_directory_walk *walk);
/* Frees `*walk`, which may be NULL, and sets it to NULL. Suits LW_AUTO. */
void lw_directory_walk_close(lw_directory_walk **walk);
