/* gb-etl-memory.h: the records of allocations, frees and faults.
 *
 * A reader returns FALSE, having changed nothing, if the payload does not fit its layout.
 */
#pragma once

#include "import/etl/gb-etl-event.h"
#include "import/etl/state/gb-etl-names.h"

/* What VirtualAlloc's records are needed for, besides their blocks. */
typedef struct
{
  gboolean has_pages;   /* to tell what a resident page is for */
  gboolean has_rundown; /* for each process's Total Commit */
} GbEtlVirtualUses;

/* @is_last: the record ends the rundown of its process's regions. */
gboolean gb_etl_read_virtual (const GbEtlEvent *event, GbEtlVirtualUses uses, gboolean is_last);
gboolean gb_etl_read_heap (const GbEtlEvent *event);
gboolean gb_etl_read_pool (const GbEtlEvent *event);

/* @has_provider: the Kernel-Memory provider logs these blocks too, and with their frees. */
gboolean gb_etl_read_contiguous (const GbEtlEvent *event, gboolean has_provider);
gboolean gb_etl_read_pix (const GbEtlEvent *event);
gboolean gb_etl_read_fault (const GbEtlEvent *event, GbEtlNames *names);
