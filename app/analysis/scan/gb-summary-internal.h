/* gb-summary-internal.h: a view's facts in one trace, and the cells of any set of them.
 *
 * "Items" are the numbers of the listed facts.  Callers reorder them so that each group is a slice.
 */
#pragma once

#include "analysis/scan/gb-facts-internal.h"
#include "analysis/scan/gb-steps-internal.h"

typedef struct
{
  GbGetter getter;
  GbAggregate aggregate;
  int dimension; /* where facts keep it, or -1 */
  int spread;
} GbCellSlot;

typedef struct
{
  GbPlan *plan;
  GbCellSlot *slots; /* the group columns, then the fields */
  guint n_groups;
  guint n_fields;

  GbFactLayout layout;
  GbFacts *facts;
  guint32 *items;
  guint n_items;
} GbSummary;

typedef struct
{
  guint32 first;
  guint32 n;
} GbSlice;

/* Takes @plan.  @fields has the group columns first.  Finds the peak, if at_peak needs it. */
GbSummary *gb_summary_new (GbPlan *plan, const GbField *fields, guint n_groups, guint n_fields,
                           GCancellable *cancellable, GError **error);
void gb_summary_free (GbSummary *self);

/* Reads the facts.  Without @with_fields they serve only to count rows. */
gboolean gb_summary_load (GbSummary *self, gboolean with_fields, GCancellable *cancellable,
                          GError **error);

/* The value of a group column for one fact. */
gint64 gb_summary_get_value (const GbSummary *self, guint column, guint32 fact);

/* Sorts a slice's items by the value of a group column, stably, and puts those in @values, which
 * runs beside the items. */
void gb_summary_sort (GbSummary *self, GbSlice slice, guint column, gint64 *values);

/* Fills a cell for each field.  That of peak is left 0: see gb_summary_find_peaks(). */
void gb_summary_aggregate (const GbSummary *self, GbSlice slice, gint64 *cells);
guint64 gb_summary_count_rows (const GbSummary *self, GbSlice slice);

/* For each key, 1 if rows of @slice may have it. */
guint8 *gb_summary_list_keys (const GbSummary *self, GbSlice slice);

/* Chooses for a row what by_fact holds for its fact. */
typedef struct
{
  GbChooser chooser;
  const GbSummary *summary;
  const guint32 *by_fact;
} GbFactChooser;

/* Borrows both. */
GbFactChooser *gb_fact_chooser_new (const GbSummary *summary, const guint32 *by_fact);
void gb_fact_chooser_free (GbFactChooser *self);

/* As gb_peak_find_for_groups(), given the group of each fact. */
gboolean gb_summary_find_peaks (const GbSummary *self, const guint32 *by_fact, guint n_groups,
                                const guint32 *parents, gint64 *peaks, GCancellable *cancellable,
                                GError **error);

/* A group for each fact, all GB_NO_GROUP; and the way to put a slice into one. */
guint32 *gb_summary_new_groups (const GbSummary *self);
void gb_summary_assign (const GbSummary *self, GbSlice slice, guint32 group, guint32 *by_fact);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbFactChooser, gb_fact_chooser_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbSummary, gb_summary_free)
