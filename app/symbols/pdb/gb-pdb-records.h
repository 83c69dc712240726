/* gb-pdb-records.h: CodeView's records of public symbols, procedures and lines. */
#pragma once

#include "symbols/pdb/gb-pdb-search.h"

/* Each returns FALSE if its records are damaged.  Public names stay in @records. */
gboolean gb_pdb_search_publics (GbPdbSearch *self, GbCursor records);
gboolean gb_pdb_search_procedures (GbPdbSearch *self, GbCursor records, GbCursor subsections);
gboolean gb_pdb_search_lines (GbPdbSearch *self, GbCursor subsections);
