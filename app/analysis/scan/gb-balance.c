/* gb-balance.c: plain facts from a tape, for views that only add up. */
#include "analysis/scan/gb-balance-private.h"

#include "analysis/scan/gb-playback-internal.h"
#include "analysis/scan/gb-scan-internal.h"
#include "base/containers/gb-memory.h"
#include "store/gb-tape.h"
#include "store/gb-totals.h"

/* Facts from rows serve every view, and so are worth this many more rows. */
#define FEW_ROWS (1 << 19)

enum
{
  BEFORE_RANGE,
  BEFORE_PEAK,
  AFTER_PEAK,
  BEYOND,
  N_EDGES = BEYOND
};

enum
{
  COUNT,
  SIZE
};

static void
list_edges (const GbPlan *plan, GbTick edges[N_EDGES])
{
  edges[BEFORE_RANGE] = plan->from;
  edges[BEFORE_PEAK] = CLAMP (plan->peak, plan->from, plan->to);
  edges[AFTER_PEAK] = plan->to;
}

gboolean
gb_balance_is_quicker (const GbPlan *plan)
{
  GbTick edges[N_EDGES];

  list_edges (plan, edges);
  return gb_scan_guess_cost (plan) > FEW_ROWS + gb_playback_guess_cost (plan, edges, N_EDGES);
}

static void
add_steps (guint zone, const GbRows *rows, const guint64 *const counts[2], gpointer totals)
{
  for (guint i = 0; i < rows->n; i++)
    for (guint is_end = 0; is_end < 2; is_end++)
      if (counts[is_end][i] != 0 && rows->variants[i] != GB_DROPPED)
        gb_totals_add (totals, rows->keys[i], 2 * zone + is_end, counts[is_end][i],
                       counts[is_end][i] * rows->sizes[i]);
}

/* Both arrays go by zone, and are used up.  FALSE if more has ended than started. */
static gboolean
match (guint64 starts[][2], guint64 ends[][2], guint measure, guint64 matched[][BEYOND + 1][2])
{
  for (guint end = BEFORE_RANGE; end <= BEYOND; end++)
    {
      for (guint start = BEFORE_RANGE; start <= MIN (end, AFTER_PEAK); start++)
        {
          guint64 part = end == BEYOND ? starts[start][measure]
                                       : MIN (starts[start][measure], ends[end][measure]);

          matched[start][end][measure] = part;
          starts[start][measure] -= part;
          if (end != BEYOND)
            ends[end][measure] -= part;
        }
      if (end != BEYOND && ends[end][measure] != 0)
        return FALSE;
    }
  return TRUE;
}

static gboolean
append_key (GbFacts *self, const GbPlan *plan, const GbTotals *totals, guint32 key)
{
  guint64 steps[2][N_EDGES][2] = { 0 };
  guint64 matched[N_EDGES][BEYOND + 1][2] = { 0 };

  for (guint32 at = totals->first[key]; at != 0; at = totals->totals[at].next)
    {
      const GbTotal *total = &totals->totals[at];

      steps[total->variant % 2][total->variant / 2][COUNT] = total->count;
      steps[total->variant % 2][total->variant / 2][SIZE] = total->size;
    }
  if (!match (steps[0], steps[1], COUNT, matched) || !match (steps[0], steps[1], SIZE, matched))
    return FALSE;

  for (guint start = BEFORE_RANGE; start <= AFTER_PEAK; start++)
    for (guint end = MAX (start, BEFORE_PEAK); end <= BEYOND; end++)
      if (matched[start][end][COUNT] != 0 || matched[start][end][SIZE] != 0)
        {
          guint64 *words = gb_fact_at (self, self->n_facts++);
          guint64 variant =
              (start != BEFORE_RANGE) * GB_STARTS_INSIDE | (end != BEYOND) * GB_ENDS_INSIDE
              | (plan->peak != 0 && start <= BEFORE_PEAK && end > BEFORE_PEAK) * GB_LIVE_AT_PEAK;

          words[0] = key | variant << 32;
          words[1] = matched[start][end][COUNT];
          words[2] = matched[start][end][SIZE];
        }
  return TRUE;
}

static gboolean
fill_facts (GbFacts *self, const GbPlan *plan, const GbTotals *totals, GError **error)
{
  guint n_keys = plan->catalog->keys->len;

  /* Each match uses up a total, and counts and sizes may not make the same matches. */
  self->words = gb_new_large (guint64, self->stride * (2 * totals->n_totals + 1));
  self->first = gb_new_large (guint32, n_keys + 1);
  for (guint key = 0; key < n_keys; key++)
    {
      self->first[key] = self->n_facts;
      if (totals->first[key] != 0 && !append_key (self, plan, totals, key))
        return gb_fail (error, GB_ERROR_DAMAGED,
                        _ ("The Goldbar file is damaged or cut short (%s)"),
                        _ ("a value is out of range"));
    }
  self->first[n_keys] = self->n_facts;
  return TRUE;
}

gboolean
gb_balance_fill_facts (GbFacts *self, const GbPlan *plan, GCancellable *cancellable, GError **error)
{
  GbTotals totals = { 0 };
  GbTick edges[N_EDGES];
  gboolean done;

  list_edges (plan, edges);
  gb_totals_reserve (&totals, plan->catalog->keys->len);
  *self = (GbFacts){ .stride = 3, .kin = gb_store_get_kin (plan->store) };
  done = gb_playback_count (plan, edges, N_EDGES, add_steps, &totals, cancellable, error)
         && fill_facts (self, plan, &totals, error);
  gb_totals_clear (&totals);
  return done;
}
