/* gb-stack-tags.h: WPA's .stacktags files, as rules for the stack_tag column. */
#pragma once

#include "analysis/trace/gb-trace.h"

/* One set of rules from all of @paths, which is NULL-terminated.  An error names the file and the
 * line.  Sentences on what Goldbar has no equivalent for are added to @notes, an array that frees
 * with g_free(), or NULL. */
GbStackRules *gb_stack_tags_load (const char *const *paths, GPtrArray *notes, GError **error);
