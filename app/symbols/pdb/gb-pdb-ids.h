/* gb-pdb-ids.h: the names of inlined functions, which a PDB knows only by id. */
#pragma once

#include "base/containers/gb-strings.h"
#include "symbols/pdb/gb-msf.h"

typedef struct GbPdbIds GbPdbIds;

/* Borrows its arguments, and reads nothing yet. */
GbPdbIds *gb_pdb_ids_new (GbMsf *msf, GbStrings *strings);
void gb_pdb_ids_free (GbPdbIds *self);

/* The function's name with its class or namespace, or 0. */
guint32 gb_pdb_ids_get_name (GbPdbIds *self, guint32 id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbPdbIds, gb_pdb_ids_free)
