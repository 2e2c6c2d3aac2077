/* The build defines LW_VERSION. */
#include "linewise.h"

const char *lw_version(void) {
    return LW_VERSION;
}
