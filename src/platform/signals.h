/* Signal dispositions. They apply to the whole process, so only a program may set them. */
#pragma once

#include <stdbool.h>

/* Makes the first SIGINT (Ctrl-C) or SIGTERM set the flag of lw_is_interrupted. The same signal a
 * second time terminates the process immediately. */
void lw_install_interrupt_handler(void);
/* Tests whether the interrupt handler has run. Any thread may call it. */
bool lw_is_interrupted(void);
/* Makes a write beyond the file size limit fail with an error instead of raising SIGXFSZ. */
void lw_ignore_file_size_signal(void);
/* Ignores SIGPIPE (a closed connection) and SIGIO (a broken file lease). */
void lw_ignore_io_signals(void);
