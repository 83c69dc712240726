/* gb-headroom.h: running out of memory, as a sentence rather than a crash.
 *
 * A trace that only allocates is a sound trace, so no fixed limit can tell it from a hostile one.
 * What bounds it is the memory that this process may have.
 */
#pragma once

#include "base/gb-error.h"

/* Fails with GB_ERROR_LIMIT if the process is near the end of its address space, or holds three
 * quarters of gb_headroom_find_limit().  Takes some microseconds. */
gboolean gb_headroom_check (GError **error);

/* The machine's RAM and swap in bytes, or less if a control group says so.  @root is "/". */
guint64 gb_headroom_find_limit (const char *root);

/* Makes a failed allocation anywhere remove unfinished outputs, say so and exit with status 1. */
void gb_headroom_catch_failures (void);
