#include "platform/dynamic_library.h"

#include "platform/filesystem.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Writes the directory without a trailing slash, or "" if it is unknown. */
static void get_executable_directory(char directory[LW_PATH_BUFFER_SIZE]) {
    ssize_t length = readlink("/proc/self/exe", directory, LW_PATH_BUFFER_SIZE - 1);
    directory[length > 0 ? length : 0] = '\0';
    char *last_slash = strrchr(directory, '/');
    if (last_slash)
        *last_slash = '\0';
}

void *lw_load_module_symbol(const char *module_name, const char *symbol_name, char *reason,
                            size_t reason_size) {
    static const char *const search_directories[] = {"", "../lib/linewise/", NULL};
    char directory[LW_PATH_BUFFER_SIZE];
    get_executable_directory(directory);
    void *library = NULL;
    for (size_t i = 0; !library && search_directories[i]; i++) {
        char path[2 * LW_PATH_BUFFER_SIZE];
        snprintf(path, sizeof path, "%s/%s%s.so", directory, search_directories[i], module_name);
        library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    }
    void *symbol = library ? dlsym(library, symbol_name) : NULL;
    if (!symbol) {
        const char *message = dlerror();
        snprintf(reason, reason_size, "%s", message ? message : "the symbol is NULL");
    }
    return symbol;
}
