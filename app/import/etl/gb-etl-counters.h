/* gb-etl-counters.h: readings of the machine's page lists and of each process's memory.
 *
 * A reader returns FALSE, having changed nothing, if the payload does not fit its layout.
 */
#pragma once

#include "import/etl/gb-etl-event.h"

gboolean gb_etl_read_system_memory (const GbEtlEvent *event);
gboolean gb_etl_read_working_sets (const GbEtlEvent *event);
gboolean gb_etl_read_process_counters (const GbEtlEvent *event);

/* A reading of the machine if @process is NULL.  One that has exited has no more. */
void gb_etl_write_counter (GbWriter *writer, const GbWinProcess *process, const char *kind,
                           guint64 bytes);
