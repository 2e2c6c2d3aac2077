#include "platform/directory_walk.h"

#include "platform/posix/file_info.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>

struct lw_directory_walk {
    FTS *tree;
    FTSENT *current_node;
};

static int compare_names(const FTSENT **first, const FTSENT **second) {
    return strverscmp((*first)->fts_name, (*second)->fts_name);
}

static int compare_modification_times(const FTSENT **first, const FTSENT **second) {
    bool first_is_file = (*first)->fts_info == FTS_F;
    bool second_is_file = (*second)->fts_info == FTS_F;
    if (!first_is_file || !second_is_file)
        return first_is_file - second_is_file;
    time_t first_time = (*first)->fts_statp->st_mtime;
    time_t second_time = (*second)->fts_statp->st_mtime;
    if (first_time == second_time)
        return compare_names(first, second);
    return first_time < second_time ? -1 : 1;
}

lw_directory_walk *lw_directory_walk_open(const char *const *root_paths, lw_walk_order order) {
    lw_directory_walk *walk = malloc(sizeof *walk);
    if (!walk)
        return NULL;
    *walk = (lw_directory_walk){
        .tree = fts_open((char *const *)root_paths, FTS_LOGICAL | FTS_NOCHDIR,
                         order == LW_WALK_BY_NAME ? compare_names : compare_modification_times)};
    if (walk->tree)
        return walk;
    int error_number = errno;
    free(walk);
    errno = error_number;
    return NULL;
}

static lw_walk_entry_type get_entry_type(const FTSENT *node) {
    switch (node->fts_info) {
    case FTS_F:
        return LW_WALK_FILE;
    case FTS_D:
        return LW_WALK_DIRECTORY;
    case FTS_DNR:
        return LW_WALK_UNREADABLE_DIRECTORY;
    case FTS_NS:
    case FTS_ERR:
        return LW_WALK_INACCESSIBLE;
    default:
        return LW_WALK_OTHER;
    }
}

bool lw_directory_walk_read_entry(lw_directory_walk *walk, lw_walk_entry *entry) {
    FTSENT *node = fts_read(walk->tree);
    while (node && node->fts_info == FTS_DP) /* the post-order visit of a directory */
        node = fts_read(walk->tree);
    walk->current_node = node;
    if (!node)
        return false;
    const FTSENT *ancestor = node;
    while (ancestor->fts_level > 1)
        ancestor = ancestor->fts_parent;
    *entry = (lw_walk_entry){.type = get_entry_type(node),
                             .path = node->fts_path,
                             .name = node->fts_name,
                             .top_level_name = ancestor->fts_name,
                             .depth = (size_t)node->fts_level,
                             .error_number = node->fts_errno};
    if (entry->type == LW_WALK_FILE)
        entry->info = lw_convert_stat(node->fts_statp);
    return true;
}

void lw_directory_walk_skip_subtree(lw_directory_walk *walk) {
    fts_set(walk->tree, walk->current_node, FTS_SKIP);
}

void lw_directory_walk_close(lw_directory_walk **walk) {
    if (*walk)
        fts_close((*walk)->tree);
    free(*walk);
    *walk = NULL;
}
