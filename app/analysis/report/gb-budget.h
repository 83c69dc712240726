/* gb-budget.h: whether a total is within its limit, and whether the trace can tell. */
#pragma once

#include "analysis/pivot/gb-result.h"

typedef struct
{
  GbField field;
  gint64 most;

  /* A relative budget allows the baseline's total, plus most, plus this share of that total. */
  gboolean is_relative;
  double share;
} GbBudget;

typedef struct
{
  gint64 total;
  gboolean is_over;
  gboolean is_upper_bound; /* the true total may be lower, but is not higher */
  gboolean lacks_table;    /* nothing of the kind was recorded, and no gap says why */
  gboolean lacks_scan;     /* it takes a scan to tell, and none of its processes had one */
  guint n_replaced;        /* it takes a scan, and so many processes called exec instead */
  GPtrArray *gaps;         /* the trace's GbGaps that could change the verdict */
} GbVerdict;

/* Reads "peak=512MB", or relative to a baseline, "peak=+5%" or "peak=+1MB". */
gboolean gb_budget_parse (GbBudget *self, const GbTable *table, gint64 time_scale, const char *text,
                          GError **error);

/* Makes a relative budget a fixed one. */
void gb_budget_settle (GbBudget *self, gint64 baseline_total);

/* Measures the rows that @view lists, whatever its columns. */
GbVerdict *gb_budget_judge (const GbBudget *self, GbTrace *trace, const GbView *view,
                            GError **error);
void gb_verdict_free (GbVerdict *self);

/* A view of the stacks that hold most of the total, whose one data column adds up to it. */
GbView *gb_budget_dup_blame_view (const GbBudget *self, const GbView *view);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbVerdict, gb_verdict_free)
