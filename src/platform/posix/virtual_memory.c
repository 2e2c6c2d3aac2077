#include "platform/virtual_memory.h"

#include <stdint.h>
#include <sys/mman.h>

void lw_advise_huge_pages(void *block, size_t size) {
    const uintptr_t page_size = 4096;
    size_t page_offset = (uintptr_t)block % page_size;
    madvise((char *)block - page_offset, size + page_offset, MADV_HUGEPAGE);
}
