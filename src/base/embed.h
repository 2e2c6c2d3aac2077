/* Files embedded in the library. CMake's embed_files defines LW_ROOT and tracks the files. */
#pragma once

/* Defines `name` as a NUL-terminated array with the content of the file `path`. */
#define LW_EMBED(name, path)                                                                       \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection");       \
    extern __attribute__((visibility("hidden")))                                                   \
    const char name[] /* NOLINT(bugprone-macro-parentheses): it is an identifier */
