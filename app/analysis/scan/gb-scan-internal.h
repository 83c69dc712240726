/* gb-scan-internal.h: reading the rows that a plan lists. */
#pragma once

#include "analysis/scan/gb-plan-internal.h"
#include "base/gb-parallel.h"

/* Besides what they need of a row, readers can say these. */
#define GB_SCAN_TOTALS (1u << 16)   /* stored totals may stand in for rows: see GbRows.counts */
#define GB_SCAN_ALL_KEYS (1u << 17) /* the reader applies the plan's keys itself */
#define GB_SCAN_DROPPED (1u << 18)  /* even a chunk that has only dropped rows is wanted */

typedef enum
{
  GB_READ_ROWS,   /* blocks or instants, as they are stored */
  GB_READ_STARTS, /* the starts of blocks, as events */
  GB_READ_ENDS,
} GbReading;

typedef struct
{
  const GbChunk *chunk;
  GbReading reading;
} GbScanTask;

/* The GbTasks for the chunks that may hold a listed row. */
GArray *gb_scan_list_tasks (const GbPlan *plan, guint needs);

/* Roughly what adding up the plan's sizes costs, in rows read. */
guint64 gb_scan_guess_cost (const GbPlan *plan);

/* Reads tasks, on one thread. */
typedef struct GbScanner GbScanner;

GbScanner *gb_scanner_new (const GbPlan *plan, guint needs);
void gb_scanner_free (GbScanner *self);

/* Gives @func the task's rows, in at most one call unless they are totals.  They stay valid until
 * the next task. */
typedef void (*GbRowsFunc) (const GbRows *rows, guint worker, gpointer user_data);
gboolean gb_scanner_read (GbScanner *self, const GbScanTask *task, GbRowsFunc func, guint worker,
                          gpointer user_data, GError **error);

/* Gives @func every listed row, in no order, from up to GB_MAX_WORKERS threads at once. */
gboolean gb_scan (const GbPlan *plan, guint needs, GbRowsFunc func, gpointer user_data,
                  GCancellable *cancellable, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbScanner, gb_scanner_free)
