/* Hints to the virtual memory system. */
#pragma once

#include <stddef.h>

/* Requests huge pages for the `size` bytes at `block`. The system may ignore the request. */
void lw_advise_huge_pages(void *block, size_t size);
