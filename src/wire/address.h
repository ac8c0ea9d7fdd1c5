/* Which addresses are not the open internet. No I/O. */
#pragma once

/* What a numeric IPv4 or IPv6 address is, such as "loopback" or "private", or NULL if it is public.
 * One that carries an IPv4 address is judged by that. The ranges for documentation count as public,
 * and text that is not an address as "malformed". */
const char *address_kind(const char *numeric);
