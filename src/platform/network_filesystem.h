/* Detection of network file systems. */
#pragma once

#include <stdbool.h>

/* Tests whether `path` is on a network or cluster file system. If `path` does not exist, tests its
 * parent directory; returns false if that does not exist either. */
bool lw_is_on_network_filesystem(const char *path);
