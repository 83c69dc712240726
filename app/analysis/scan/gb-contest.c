/* gb-contest.c: narrows each group's peak between a floor that it reached and a ceiling.
 *
 * Where the two differ, the stride with the highest ceiling is swept, which mostly lifts the floor
 * to the peak.  Then all strides are swept in which some group could still pass its floor.
 */
#include "analysis/scan/gb-contest-internal.h"

#include "analysis/scan/gb-summits-private.h"
#include "analysis/scan/gb-sweep-internal.h"
#include "base/containers/gb-sort.h"

#define MOST_PROBES 32
#define CHEAP_TICKS (1 << 20)   /* sweeping so many costs about as much as beginning a sweep */
#define LONGEST_SPAN (16 << 20) /* so that workers can share them */
#define UNKNOWN (G_MININT64 / 2)

typedef struct
{
  gint64 ceiling;
  gint64 level; /* on entering the stride with that ceiling */
  GbTick from;
  GbTick to;
} Hope;

typedef struct
{
  GbTick from;
  GbTick to;
  gint64 levels[]; /* of the contenders on entering, and then their highs */
} Span;

typedef struct
{
  const GbPlan *plan;
  const GbChooser *chooser;
  GbStrides *strides;
  guint n_groups;
  GCancellable *cancellable;
  gint64 *floors;
  gint64 *entering; /* the levels before the first stride */
  gint64 *levels;
  Hope *hopes;

  GArray *contenders; /* guint32: the groups whose peaks matter and are not known */
  guint32 *places;    /* of each group among those, or GB_NO_GROUP */
  GbChooser narrower; /* by those places */
  GPtrArray *spans;
  int next_span;
} Contest;

/* Raises @highs to the levels' highest in [@from, @to), and moves @levels to its end.  They are
 * known on entering, unless @enters. */
static gboolean
sweep (Contest *self, const GbChooser *chooser, guint n_groups, const Span *span, gboolean enters,
       gint64 *levels, gint64 *highs, GError **error)
{
  g_autoptr (GbSummits) summits = gb_summits_new (n_groups, NULL);
  gint64 *own = memcpy (gb_summits_get_levels (summits), levels, n_groups * sizeof *levels);
  g_autofree gint64 *peaks = g_new (gint64, n_groups);
  GbSweep how = { *chooser, enters ? own : NULL, gb_summits_take_steps, summits,
                  gb_summits_take_passage };

  if (!gb_sweep (self->plan, span->from, span->to, &how, self->cancellable, error))
    return FALSE;
  gb_summits_finish (summits, peaks);
  for (guint group = 0; group < n_groups; group++)
    {
      levels[group] = own[group];
      highs[group] = MAX (highs[group], peaks[group]);
    }
  return TRUE;
}

static void
note_stride (Contest *self, const GbStride *stride)
{
  for (const GbGroupStride *it = stride->groups; it < stride->groups + stride->n_groups; it++)
    {
      gint64 level = self->levels[it->group];

      self->floors[it->group] = MAX (self->floors[it->group], level + it->least_rise);
      if (level + it->most_rise > self->hopes[it->group].ceiling)
        self->hopes[it->group] =
            (Hope){ level + it->most_rise, level, stride->first, stride->last + 1 };
      self->levels[it->group] += it->change;
    }
}

/* The ends of the range, which cut through bins, are swept. */
static gboolean
find_bounds (Contest *self, GError **error)
{
  const GbStride *stride = gb_strides_next (self->strides, error);
  Span end = { self->plan->from, stride != NULL ? stride->first : self->plan->to };

  if (*error != NULL
      || !sweep (self, self->chooser, self->n_groups, &end, TRUE, self->levels, self->floors,
                 error))
    return FALSE;
  memcpy (self->entering, self->levels, self->n_groups * sizeof *self->levels);
  for (end = (Span){ end.to, self->plan->to }; stride != NULL;
       stride = gb_strides_next (self->strides, error))
    {
      note_stride (self, stride);
      end.from = stride->last + 1;
    }
  return *error == NULL
         && sweep (self, self->chooser, self->n_groups, &end, FALSE, self->levels, self->floors,
                   error);
}

/* Those with the highest floors come first. */
static void
choose_contenders (Contest *self, guint n_wanted)
{
  g_autofree GbPair *order = g_new (GbPair, self->n_groups);
  guint32 *by_key = (guint32 *) self->narrower.by_key;
  gint64 least;

  for (guint group = 0; group < self->n_groups; group++)
    order[group] = (GbPair){ G_MAXINT64 - self->floors[group], group };
  gb_sort_pairs (order, self->n_groups);
  least = self->floors[order[MIN (n_wanted, self->n_groups) - 1].value];
  g_array_set_size (self->contenders, 0);
  for (guint i = 0; i < self->n_groups; i++)
    {
      guint32 group = order[i].value;
      gint64 ceiling = self->hopes[group].ceiling;

      self->places[group] = GB_NO_GROUP;
      if (ceiling > self->floors[group] && ceiling >= least)
        self->places[group] = g_array_append_val (self->contenders, group)->len - 1;
    }
  for (guint key = 0; key < self->plan->catalog->keys->len; key++)
    {
      guint32 group = self->chooser->by_key[key];

      by_key[key] = group != GB_NO_GROUP ? self->places[group] : GB_NO_GROUP;
    }
}

static inline guint32
get_contender (const Contest *self, guint place)
{
  return g_array_index (self->contenders, guint32, place);
}

static Span *
add_span (Contest *self, GbTick from, GbTick to)
{
  Span *span = g_malloc (sizeof *span + self->contenders->len * sizeof *span->levels);

  span->from = from;
  span->to = to;
  g_ptr_array_add (self->spans, span);
  return span;
}

static void
list_probes (Contest *self)
{
  for (guint place = 0; place < MIN (self->contenders->len, MOST_PROBES); place++)
    {
      const Hope *hope = &self->hopes[get_contender (self, place)];
      Span *span = add_span (self, hope->from, hope->to);

      for (guint other = 0; other < self->contenders->len; other++)
        span->levels[other] = other == place ? hope->level : UNKNOWN;
    }
}

static gboolean
is_open (const Contest *self, const GbStride *stride)
{
  for (const GbGroupStride *it = stride->groups; it < stride->groups + stride->n_groups; it++)
    if (self->places[it->group] != GB_NO_GROUP
        && self->levels[it->group] + it->most_rise > self->floors[it->group])
      return TRUE;
  return FALSE;
}

static gboolean
list_open_spans (Contest *self, GError **error)
{
  const GbStride *stride;
  Span *span = NULL;

  gb_strides_rewind (self->strides);
  memcpy (self->levels, self->entering, self->n_groups * sizeof *self->levels);
  while (self->contenders->len > 0 && (stride = gb_strides_next (self->strides, error)) != NULL)
    {
      if (is_open (self, stride))
        {
          if (span == NULL || stride->first - span->to > CHEAP_TICKS
              || span->to - span->from > LONGEST_SPAN)
            {
              span = add_span (self, stride->first, 0);
              for (guint place = 0; place < self->contenders->len; place++)
                span->levels[place] = self->levels[get_contender (self, place)];
            }
          span->to = stride->last + 1;
        }
      for (const GbGroupStride *it = stride->groups; it < stride->groups + stride->n_groups; it++)
        self->levels[it->group] += it->change;
    }
  return *error == NULL;
}

static gboolean
sweep_some (guint worker, gpointer data, GError **error)
{
  Contest *self = data;
  guint n = self->contenders->len;

  for (guint i; (i = g_atomic_int_add (&self->next_span, 1)) < self->spans->len;)
    {
      Span *span = self->spans->pdata[i];
      g_autofree gint64 *levels = g_memdup2 (span->levels, n * sizeof *levels);

      if (!sweep (self, &self->narrower, n, span, FALSE, levels, span->levels, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
sweep_spans (Contest *self, GError **error)
{
  self->next_span = 0;
  if (self->spans->len > 0
      && !gb_run_workers (gb_count_workers (self->spans->len), sweep_some, self, error))
    return FALSE;
  for (guint i = 0; i < self->spans->len; i++)
    for (guint place = 0; place < self->contenders->len; place++)
      {
        gint64 *floor = &self->floors[get_contender (self, place)];

        *floor = MAX (*floor, ((const Span *) self->spans->pdata[i])->levels[place]);
      }
  g_ptr_array_set_size (self->spans, 0);
  return TRUE;
}

static gboolean
hold (Contest *self, guint n_wanted, GError **error)
{
  gb_strides_rewind (self->strides);
  if (!find_bounds (self, error))
    return FALSE;
  choose_contenders (self, n_wanted);
  list_probes (self);
  if (!sweep_spans (self, error))
    return FALSE;
  choose_contenders (self, n_wanted);
  return list_open_spans (self, error) && sweep_spans (self, error);
}

gboolean
gb_contest_find_peaks (const GbPlan *plan, const GbChooser *chooser, GbStrides *strides,
                       guint n_groups, guint n_wanted, gint64 *peaks, GCancellable *cancellable,
                       GError **error)
{
  g_autofree gint64 *entering = g_new (gint64, n_groups), *levels = g_new0 (gint64, n_groups);
  g_autofree Hope *hopes = g_new0 (Hope, n_groups);
  g_autoptr (GArray) contenders = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autofree guint32 *places = g_new (guint32, n_groups);
  g_autofree guint32 *by_key = g_new (guint32, plan->catalog->keys->len);
  g_autoptr (GPtrArray) spans = g_ptr_array_new_with_free_func (g_free);
  Contest self = { plan,   chooser, strides,    n_groups, cancellable,          peaks, entering,
                   levels, hopes,   contenders, places,   { .by_key = by_key }, spans };
  GError *failure = NULL;

  memset (peaks, 0, n_groups * sizeof *peaks);
  if (!hold (&self, n_wanted, &failure))
    g_propagate_error (error, failure);
  return failure == NULL;
}
