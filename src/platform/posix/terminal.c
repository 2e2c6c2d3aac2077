#include "platform/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

bool lw_is_stderr_terminal(void) {
    return isatty(STDERR_FILENO);
}

int lw_get_terminal_width(void) {
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    return window.ws_col;
}
