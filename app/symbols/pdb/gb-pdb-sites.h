/* gb-pdb-sites.h: the places, in one object file's procedures, where functions were inlined. */
#pragma once

#include "symbols/pdb/gb-pdb-search.h"

typedef struct GbPdbSites GbPdbSites;

/* Borrows @search and the object file's @subsections. */
GbPdbSites *gb_pdb_sites_new (GbPdbSearch *search, GbCursor subsections);
void gb_pdb_sites_free (GbPdbSites *self);

/* The sites that follow lie in the procedure at @start, and may claim the targets that have @scope.
 * With a @scope of 0 they are passed over. */
void gb_pdb_sites_begin (GbPdbSites *self, guint64 start, guint32 scope);

/* Passes over records that do not open or close a site. */
void gb_pdb_sites_read (GbPdbSites *self, guint kind, GbCursor record);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbPdbSites, gb_pdb_sites_free)
