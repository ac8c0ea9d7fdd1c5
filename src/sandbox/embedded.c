#include "sandbox/embedded.h"

#define EMBED(symbol, file) \
    __asm__(".pushsection .rodata\n" \
            ".globl " #symbol ", " #symbol "_end\n" #symbol ":\n" \
            ".incbin \"" GUEST_FOLDER "/" file "\"\n" #symbol "_end:\n" \
            ".popsection")

EMBED(embedded_init, "paddock-init");
EMBED(embedded_mcp, "paddock-mcp");
