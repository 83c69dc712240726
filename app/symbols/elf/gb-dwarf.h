/* gb-dwarf.h: inlined functions, files and lines for a batch of addresses. */
#pragma once

#include "symbols/elf/gb-build.h"
#include "symbols/gb-lookup.h"

typedef struct GbDwarf GbDwarf;

/* Does the search, and stops early if cancelled.  Borrows its arguments.  NULL if @build has no
 * DWARF. */
GbDwarf *gb_dwarf_new (const GbBuild *build, const GbBuildSearch *search, const GbLookup *lookup);
void gb_dwarf_free (GbDwarf *self);

/* Fills the empty @names with the GbNames of the address at @index, the physical function first.
 * That is called @function, unless it is 0.  There is always at least one name, maybe all zero. */
void gb_dwarf_list_names (GbDwarf *self, guint index, guint32 function, GArray *names);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbDwarf, gb_dwarf_free)
