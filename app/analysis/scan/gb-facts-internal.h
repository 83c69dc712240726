/* gb-facts-internal.h: listed rows, added up as far as a view allows.
 *
 * Rows merge into one fact if they agree in key, variant and "dimensions": the columns that vary
 * within a key and that the view groups by.  Every grouping, flip and sort is then a fold of the
 * facts, which are far fewer than the rows.  Facts are reference-counted and never change.
 */
#pragma once

#include "analysis/scan/gb-fact-table-internal.h"
#include "analysis/scan/gb-scan-internal.h"

/* The spread of one column's values, in the order of gb_order_of(). */
typedef struct
{
  guint64 min;
  guint64 max;
  guint64 sum_low; /* a sum of lifetimes can pass 64 bits */
  guint64 sum_high;
  guint64 n_present; /* here and in the sum, a sampled block counts for all that it stands for */
} GbSpread;

/* What facts must tell, beyond count and size. */
typedef struct
{
  const GbGetter *dimensions[GB_MAX_COLUMNS];
  guint n_dimensions;
  const GbGetter *spreads[GB_MAX_COLUMNS];
  guint n_spreads;
  /* Unless facts are plain: for each key, the first that the view cannot tell from it.  Facts have
   * only those keys, so that a million stacks do not multiply a view that shows none. */
  guint32 *stand_ins;
  /* The view only adds up what a tape knows, and cannot tell kin apart. */
  gboolean suits_tape;
} GbFactLayout;

gboolean gb_facts_would_be_plain (const GbPlan *plan, const GbFactLayout *layout);

/* The facts may include keys that the plan does not list. */
GbFacts *gb_facts_new (const GbPlan *plan, const GbFactLayout *layout, GCancellable *cancellable,
                       GError **error);
void gb_facts_unref (GbFacts *self);

/* For each of @rows that is not dropped, sets @values to what @by_fact holds for its fact.  Rows
 * must have what gb_fact_layout_get_needs() says. */
void gb_facts_look_up (const GbFacts *self, const GbFactLayout *layout, const GbRows *rows,
                       const guint32 *by_fact, guint32 *values);
guint gb_fact_layout_get_needs (const GbFactLayout *self);

void gb_spread_merge (GbSpread *self, const GbSpread *other);

#define GB_SPREAD_EMPTY ((GbSpread){ .min = G_MAXUINT64 })
#define gb_fact_spread(self, fact, i)                                                              \
  ((const GbSpread *) (gb_fact_at (self, fact) + 4 + (self)->n_dimensions) + (i))

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbFacts, gb_facts_unref)
