/* gb-etl-merge.h: the records of a recording in time order, or in just the reverse of it.
 *
 * Records of equal time keep their order in the files.  Only the buffers that span the present
 * moment are in memory: about one for each processor.  Of the records that are no events, both
 * directions give the PDB ids, and only going backwards gives the stacks.
 */
#pragma once

#include "import/etl/file/gb-etl-recording.h"

typedef struct GbEtlMerge GbEtlMerge;

/* Borrows @recording, which serves one merge at a time. */
GbEtlMerge *gb_etl_merge_new (GbEtlRecording *recording, gboolean backwards);
void gb_etl_merge_free (GbEtlMerge *self);

/* Valid until the next call.  NULL at the end, or with @error set, after which it may only be
 * freed. */
const GbEtlRecord *gb_etl_merge_next (GbEtlMerge *self, GError **error);

/* How much has been read, from 0 to 1. */
double gb_etl_merge_get_fraction (GbEtlMerge *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbEtlMerge, gb_etl_merge_free)
