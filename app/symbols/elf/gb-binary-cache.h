/* gb-binary-cache.h: copies, in the user's cache folder, of ELF files that raw captures need. */
#pragma once

#include "symbols/elf/gb-build.h"

/* The copy of a @part of the build @identity, or NULL.  It will say that it is at @path. */
GbElfFile *gb_binary_cache_open (const char *identity, GbBuildPart part, const char *path);

/* Does nothing if the cache cannot be written. */
void gb_binary_cache_add (const char *identity, GbBuildPart part, GbElfFile *file);

/* Deletes the least recently used copies beyond the cache's bound, but none used @since then, in
 * microseconds of real time. */
void gb_binary_cache_trim (gint64 since);
