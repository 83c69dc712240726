/* gb-split-unit.h: the entries that -gsplit-dwarf leaves in .dwo files, or in their .dwp package.
 */
#pragma once

#include "symbols/elf/gb-build.h"
#include "symbols/elf/gb-dwarf-file.h"

typedef struct GbSplitUnits GbSplitUnits;
typedef struct GbSplitUnit GbSplitUnit;

/* Borrows its arguments.  @skeletons is the DWARF of @build. */
GbSplitUnits *gb_split_units_new (const GbBuild *build, const GbBuildSearch *search,
                                  const GbDwarfFile *skeletons);
void gb_split_units_free (GbSplitUnits *self);

/* The other half of @skeleton, which lasts as long as @self, and its @root.  NULL if there is none
 * with the same id. */
GbSplitUnit *gb_split_units_find (GbSplitUnits *self, Dwarf_Die *skeleton, Dwarf_Die *root);

/* As dwarf_ranges(), for an entry of @self. */
ptrdiff_t gb_split_unit_next_range (const GbSplitUnit *self, Dwarf_Die *die, ptrdiff_t next,
                                    Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end);
