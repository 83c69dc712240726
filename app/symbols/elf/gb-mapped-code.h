/* gb-mapped-code.h: a module known only by the part of its file that was mapped as code. */
#pragma once

#include "symbols/elf/gb-elf-file.h"

typedef struct
{
  guint64 from; /* a place in the file */
  guint64 size; /* 0 if the module is known better */
} GbMappedCode;

/* What to add to a place in the file for its address as linked.  @file may be a debug file.  FALSE
 * if it has no such code. */
gboolean gb_mapped_code_find_shift (const GbMappedCode *self, GbElfFile *file, guint64 *shift);

/* Whether @file may be the one that was mapped: it has code there, and the @places, where stacks
 * were called from, are the ends of calls. */
gboolean gb_mapped_code_fits (const GbMappedCode *self, GbElfFile *file, const guint64 *places,
                              guint n_places);
