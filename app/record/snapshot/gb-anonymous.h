/* gb-anonymous.h: tells heaps and thread stacks from a process's other anonymous memory. */
#pragma once

#include "record/snapshot/gb-mapping.h"

/* Gives those of @mappings that are GB_PAGE_ANONYMOUS a closer category, where there is evidence
 * for one.  @mappings are all those of the process at @folder, by address. */
void gb_anonymous_classify (GArray *mappings, const char *folder);
