/* gb-playback.c: answers from a layer's tape.
 *
 * Filters and groups are worked out once for each kind of a reel, so that a step costs one look-up.
 */
#include "analysis/scan/gb-playback-internal.h"

#include "base/gb-effort.h"
#include "store/gb-tape.h"

#define RUN 1024 /* steps handed on at once, so that they stay in the first-level cache */
#define STEPS_FOR_A_ROW 4

typedef struct
{
  const GbPlan *plan;
  GCancellable *cancellable;
  GbReader *reader;
  GbKinds kinds;
  GbRows rows; /* the same kinds */
  guint8 variants[GB_KINDS_PER_REEL];
  guint16 steps[GB_CHUNK_ROWS];
} Player;

static Player *
player_new (const GbPlan *plan, GCancellable *cancellable)
{
  Player *self = g_new (Player, 1);

  self->plan = plan;
  self->cancellable = cancellable;
  self->reader = gb_reader_new (plan->store);
  return self;
}

static void
player_free (Player *self)
{
  gb_reader_free (self->reader);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Player, player_free)

static const GArray *
get_reels (const GbPlan *plan)
{
  return gb_store_get_tape (plan->store, plan->table->layer);
}

gboolean
gb_playback_can_serve (const GbPlan *plan)
{
  const guint32 *kin = gb_store_get_kin (plan->store);

  /* A sampled block has a weight, which kinds lack. */
  if (plan->table->table.shape != GB_SHAPE_BLOCKS || get_reels (plan) == NULL
      || gb_catalog_find_sampling (plan->catalog, GB_LAYER_BIT (plan->table->layer)) != NULL)
    return FALSE;
  for (guint key = 0; plan->keys != NULL && key < plan->catalog->keys->len; key++)
    if (plan->keys[key] != plan->keys[kin[key]])
      return FALSE;
  return gb_filter_can_test_kinds (plan->filter, kin);
}

static gboolean
load_reel (Player *self, const GbReel *reel, GError **error)
{
  if (g_cancellable_set_error_if_cancelled (self->cancellable, error)
      || !gb_reader_read_kinds (self->reader, reel, &self->kinds, error))
    return FALSE;
  self->rows = (GbRows){ self->kinds.n, self->variants, self->kinds.keys, self->kinds.sizes };
  memset (self->variants, 0, self->kinds.n);
  gb_filter_apply (self->plan->filter, &self->rows);
  return TRUE;
}

static gboolean
load_steps (Player *self, const GbChunk *chunk, GError **error)
{
  return gb_reader_read_steps (self->reader, chunk, &self->kinds, self->steps, error);
}

/* Moves @at and @tick past the steps of @chunk that come before @edge. */
static void
pass_steps (const Player *self, const GbChunk *chunk, GbTick edge, guint *at, GbTick *tick)
{
  guint i = *at;
  GbTick now = *tick;

  if (chunk->max_start < edge)
    i = chunk->n_rows;
  for (; i < chunk->n_rows && now + self->kinds.gaps[self->steps[i] / 2] < edge; i++)
    now += self->kinds.gaps[self->steps[i] / 2];
  *at = i;
  *tick = now;
}

/* ---- In order */

typedef struct
{
  Player *player;
  const GbSweep *sweep;
  GbTick from;
  GbTick to;
  gboolean lists_any;
  gboolean lists_few;
  gboolean has_long_gap;                       /* the offsets of a run might not fit */
  GbLevelStep meanings[2 * GB_KINDS_PER_REEL]; /* of each step, with its gap for an offset */
  GbLevelStep run[RUN];
} Replay;

static void
find_meanings (Replay *self)
{
  const GbKinds *kinds = &self->player->kinds;
  const guint8 *listed = self->player->plan->keys;
  const guint32 *by_key = self->sweep->chooser.by_key;
  guint64 n_steps[2] = { 0 }; /* that change nothing, and others */

  self->has_long_gap = FALSE;
  for (gsize i = 0; i < kinds->n; i++)
    {
      GbLevelStep start = { by_key ? by_key[kinds->keys[i]] : 0, kinds->gaps[i], kinds->sizes[i] };

      if (start.group == GB_NO_GROUP || self->player->variants[i] == GB_DROPPED
          || (listed != NULL && !listed[kinds->keys[i]]))
        start.group = start.change = 0;
      self->meanings[2 * i] = start;
      self->meanings[2 * i + 1] = (GbLevelStep){ start.group, start.offset, -start.change };
      n_steps[start.change != 0] += kinds->counts[0][i] + kinds->counts[1][i];
      self->has_long_gap |= start.offset >= G_MAXUINT32 / RUN;
    }
  self->lists_any = n_steps[1] > 0;
  self->lists_few = n_steps[1] < n_steps[0];
}

static void
enter_reel (Replay *self)
{
  const GbKinds *kinds = &self->player->kinds;

  for (gsize i = 0; i < kinds->n; i++)
    self->sweep->levels[self->meanings[2 * i].group] +=
        self->meanings[2 * i].change
        * ((gint64) kinds->counts[0][i] - (gint64) kinds->counts[1][i]);
}

static void
enter_steps (Replay *self, guint n)
{
  for (guint i = 0; self->sweep->levels != NULL && i < n; i++)
    {
      const GbLevelStep *step = &self->meanings[self->player->steps[i]];

      self->sweep->levels[step->group] += step->change;
    }
}

/* Returns the number of steps in the run.  Leaving some out makes each wait for the one before. */
G_ALWAYS_INLINE static inline guint
fill_run (Replay *self, const guint16 *restrict steps, guint n, guint32 *length,
          gboolean leaves_out)
{
  const GbLevelStep *restrict meanings = self->meanings;
  GbLevelStep *restrict next = self->run;
  guint32 offset = 0;

#pragma GCC unroll 4
  for (guint i = 0; i < n; i++)
    {
      const GbLevelStep *step = &meanings[steps[i]];

      *next = *step;
      next->offset = offset += step->offset;
      next += !leaves_out || step->change != 0;
    }
  *length = offset;
  return next - self->run;
}

/* Hands on the steps from @at on that are before the end.  The one before them was at @tick. */
static void
play_steps (Replay *self, guint at, guint n, GbTick tick)
{
  while (at < n && tick < self->to)
    {
      const guint16 *steps = self->player->steps + at;
      guint n_read = MIN (n - at, self->has_long_gap ? 1 : RUN);
      guint32 length;
      guint n_kept = self->lists_few ? fill_run (self, steps, n_read, &length, TRUE)
                                     : fill_run (self, steps, n_read, &length, FALSE);

      while (n_kept > 0 && tick + self->run[n_kept - 1].offset >= self->to)
        n_kept--;
      if (n_kept > 0)
        self->sweep->step (self->run, n_kept, tick, self->sweep->user_data);
      tick += length;
      at += n_read;
    }
}

static gboolean
play_reel (Replay *self, const GbReel *reel, GbEffort *effort, GError **error)
{
  for (guint i = 0; i < reel->n_chunks && reel->chunks[i]->min_start < self->to; i++)
    {
      const GbChunk *chunk = reel->chunks[i];
      GbTick tick = chunk->min_start;
      guint at = 0;

      if (chunk->max_start < self->from && self->sweep->levels == NULL)
        continue;
      if (!load_steps (self->player, chunk, error))
        return FALSE;
      pass_steps (self->player, chunk, self->from, &at, &tick);
      enter_steps (self, at);
      play_steps (self, at, chunk->n_rows, tick);
      gb_effort_reach (effort, CLAMP (chunk->max_start, self->from, self->to) - self->from);
    }
  return TRUE;
}

gboolean
gb_playback_sweep (const GbPlan *plan, GbTick from, GbTick to, const GbSweep *sweep,
                   GCancellable *cancellable, GError **error)
{
  const GArray *reels = get_reels (plan);
  g_autoptr (Player) player = player_new (plan, cancellable);
  g_autofree Replay *self = g_new (Replay, 1);
  g_auto (GbEffort) effort = gb_effort_begin (to - from);

  self->player = player;
  self->sweep = sweep;
  self->from = from;
  self->to = to;
  for (guint i = 0; i < reels->len; i++)
    {
      const GbReel *reel = &g_array_index (reels, GbReel, i);
      gboolean is_earlier = reel->kinds->max_start < from;

      if (reel->kinds->min_start >= to || (is_earlier && sweep->levels == NULL))
        continue;
      if (!load_reel (player, reel, error))
        return FALSE;
      find_meanings (self);
      if (is_earlier)
        enter_reel (self);
      else if (self->lists_any && !play_reel (self, reel, &effort, error))
        return FALSE;
    }
  return TRUE;
}

/* ---- By zone */

typedef struct
{
  Player *player;
  const GbTick *edges;
  guint n_edges;
  guint zone;
  GbZoneFunc func;
  gpointer user_data;
  guint32 seen[2 * GB_KINDS_PER_REEL];   /* of each step, in this reel */
  guint32 handed[2 * GB_KINDS_PER_REEL]; /* how many of those were in earlier zones */
  guint64 counts[2][GB_KINDS_PER_REEL];
} Census;

/* Hands on the steps that were seen since the last time. */
static void
end_zone (Census *self)
{
  for (gsize i = 0; i < 2 * (gsize) self->player->kinds.n; i++)
    {
      self->counts[i % 2][i / 2] = self->seen[i] - MIN (self->seen[i], self->handed[i]);
      self->handed[i] = self->seen[i];
    }
  self->func (self->zone, &self->player->rows,
              (const guint64 *[]){ self->counts[0], self->counts[1] }, self->user_data);
}

static gboolean
is_cut (const Census *self, const GbChunk *chunk)
{
  return self->zone < self->n_edges && self->edges[self->zone] <= chunk->max_start;
}

static void
count_steps (Census *self, const GbChunk *chunk)
{
  const guint16 *steps = self->player->steps;
  GbTick tick = chunk->min_start;

  for (guint at = 0, end = 0; self->zone < self->n_edges; self->zone++)
    {
      pass_steps (self->player, chunk, self->edges[self->zone], &end, &tick);
      for (; at < end; at++)
        self->seen[steps[at]]++;
      if (end == chunk->n_rows)
        break;
      end_zone (self);
    }
}

/* Steps are read only up to the reel's last edge: its kinds tell what is left. */
static gboolean
count_reel (Census *self, const GbReel *reel, GError **error)
{
  const GbKinds *kinds = &self->player->kinds;

  if (!load_reel (self->player, reel, error))
    return FALSE;
  memset (self->seen, 0, 2 * sizeof (guint32) * kinds->n);
  memset (self->handed, 0, 2 * sizeof (guint32) * kinds->n);
  for (guint i = 0; i < reel->n_chunks && is_cut (self, reel->kinds); i++)
    {
      if (!load_steps (self->player, reel->chunks[i], error))
        return FALSE;
      count_steps (self, reel->chunks[i]);
    }
  for (gsize i = 0; i < 2 * (gsize) kinds->n; i++)
    self->seen[i] = kinds->counts[i % 2][i / 2];
  if (self->zone < self->n_edges)
    end_zone (self);
  return TRUE;
}

gboolean
gb_playback_count (const GbPlan *plan, const GbTick *edges, guint n_edges, GbZoneFunc func,
                   gpointer user_data, GCancellable *cancellable, GError **error)
{
  const GArray *reels = get_reels (plan);
  g_autoptr (Player) player = player_new (plan, cancellable);
  g_autofree Census *self = g_new (Census, 1);
  g_auto (GbEffort) effort = gb_effort_begin (reels->len);

  self->player = player;
  self->edges = edges;
  self->n_edges = n_edges;
  self->zone = 0;
  self->func = func;
  self->user_data = user_data;
  for (guint i = 0; i < reels->len && self->zone < n_edges; i++)
    {
      if (!count_reel (self, &g_array_index (reels, GbReel, i), error))
        return FALSE;
      gb_effort_reach (&effort, i + 1);
    }
  return TRUE;
}

guint64
gb_playback_guess_cost (const GbPlan *plan, const GbTick *edges, guint n_edges)
{
  const GArray *reels = get_reels (plan);
  guint64 cost = 0;

  for (guint i = 0, zone = 0; i < reels->len && zone < n_edges; i++)
    {
      const GbReel *reel = &g_array_index (reels, GbReel, i);

      cost += 3 * (guint64) reel->kinds->n_rows;
      for (guint j = 0;
           j < reel->n_chunks && zone < n_edges && edges[zone] <= reel->kinds->max_start; j++)
        {
          cost += reel->chunks[j]->n_rows / STEPS_FOR_A_ROW;
          while (zone < n_edges && edges[zone] <= reel->chunks[j]->max_start)
            zone++;
        }
    }
  return cost;
}
