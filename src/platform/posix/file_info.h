/* The conversion of `struct stat`, shared by the POSIX implementation files. */
#pragma once

#include "platform/filesystem.h"

#include <sys/stat.h>

/* Returns the portable form of `metadata`. */
lw_file_info lw_convert_stat(const struct stat *metadata);
