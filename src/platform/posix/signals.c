#include "platform/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_bool is_interrupted;

static void handle_interrupt(int signal_number) {
    (void)signal_number;
    is_interrupted = true;
}

void lw_install_interrupt_handler(void) {
    struct sigaction action = {.sa_handler = handle_interrupt, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool lw_is_interrupted(void) {
    return is_interrupted;
}

void lw_ignore_file_size_signal(void) {
    signal(SIGXFSZ, SIG_IGN);
}

void lw_ignore_io_signals(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGIO, SIG_IGN);
}
