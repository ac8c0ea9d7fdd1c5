/* The static programs of src/guest, as bytes. */
#pragma once

extern const char embedded_init[], embedded_init_end[];
extern const char embedded_mcp[], embedded_mcp_end[];
