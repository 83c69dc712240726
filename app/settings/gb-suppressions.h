/* gb-suppressions.h: LeakSanitizer and heaptrack suppressions, as rules that excuse leaks. */
#pragma once

#include "analysis/trace/gb-trace.h"

/* Stands for what heaptrack applies by default: its own rules and the recorded program's. */
#define GB_SUPPRESSIONS_BUILTIN "builtin"

/* One set of rules from all of @sources, which is NULL-terminated and holds paths or
 * GB_SUPPRESSIONS_BUILTIN.  @trace, which may be NULL, gives the program's rules.  An error names
 * the file and the line.  Sentences on ignored lines are added to @notes, an array that frees with
 * g_free(), or NULL. */
GbStackRules *gb_suppressions_load (const char *const *sources, GbTrace *trace, GPtrArray *notes,
                                    GError **error);
