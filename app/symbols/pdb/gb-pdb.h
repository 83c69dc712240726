/* gb-pdb.h: names for addresses from a Windows program database. */
#pragma once

#include "symbols/gb-lookup.h"

/* The GUID and age of the PDB in @bytes, as a symbol store spells them: upper-case hex. */
char *gb_pdb_dup_key (GBytes *bytes, GError **error);

/* Names the addresses of @lookup, which are RVAs: with inlined functions, files and lines from
 * private symbols, else by the public symbol before them. */
gboolean gb_pdb_resolve (GBytes *bytes, const GbLookup *lookup, GError **error);
