/* gb-playback.c: answers from a layer's tape.
 *
 * Filters and groups are worked out once for each kind of a reel, so that a step costs one look-up.
 */
#include "analysis/scan/gb-playback-internal.h"

#include "base/gb-effort.h"
#include "store/gb-tape.h"

#define MOVE_SLOT_BITS 12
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

/* ---- In order */

typedef struct
{
  Player *player;
  const GbSweep *sweep;
  GbTick from;
  GbTick to;
  gboolean lists_any;
  GbPassage reel;
  guint16 move_of[2 * GB_KINDS_PER_REEL];
  GbLevelStep moves[2 * GB_KINDS_PER_REEL]; /* a start, and then its end */
  guint16 slots[1 << MOVE_SLOT_BITS];       /* the latest move of each hash */
} Replay;

/* A collision only costs a second move that means the same. */
static guint
find_move (Replay *self, GbLevelStep start)
{
  guint64 hash = ((guint64) start.group << 32 | start.offset) * 0xd6e8feb86659fd93u + start.change;
  guint16 *slot = &self->slots[hash * 0x9e3779b97f4a7c15u >> (64 - MOVE_SLOT_BITS)];

  if (*slot >= self->reel.n_moves || memcmp (&self->moves[*slot], &start, sizeof start) != 0)
    {
      *slot = self->reel.n_moves;
      self->moves[self->reel.n_moves++] = start;
      self->moves[self->reel.n_moves++] = (GbLevelStep){ start.group, start.offset, -start.change };
    }
  return *slot;
}

/* A kind that is not listed changes nothing, in group 0. */
static inline GbLevelStep
get_start (const Replay *self, guint kind)
{
  const GbKinds *kinds = &self->player->kinds;
  const guint8 *listed = self->player->plan->keys;
  const guint32 *by_key = self->sweep->chooser.by_key;
  GbLevelStep start = { by_key ? by_key[kinds->keys[kind]] : 0, kinds->gaps[kind],
                        kinds->sizes[kind] };

  if (start.group == GB_NO_GROUP || self->player->variants[kind] == GB_DROPPED
      || (listed != NULL && !listed[kinds->keys[kind]]))
    start.group = start.change = 0;
  return start;
}

static void
find_moves (Replay *self)
{
  self->reel.n_moves = 0;
  self->reel.edition++;
  self->lists_any = FALSE;
  for (gsize i = 0; i < self->player->kinds.n; i++)
    {
      GbLevelStep start = get_start (self, i);

      self->move_of[2 * i] = find_move (self, start);
      self->move_of[2 * i + 1] = self->move_of[2 * i] + 1;
      self->lists_any |= start.change != 0;
    }
}

static void
enter_reel (Replay *self)
{
  const GbKinds *kinds = &self->player->kinds;

  for (gsize i = 0; i < kinds->n; i++)
    {
      GbLevelStep start = get_start (self, i);

      self->sweep->levels[start.group] +=
          start.change * ((gint64) kinds->counts[0][i] - (gint64) kinds->counts[1][i]);
    }
}

static void
play_chunk (Replay *self, const GbChunk *chunk)
{
  const GbSweep *sweep = self->sweep;
  GbPassage rest = self->reel, part;

  rest.n = chunk->n_rows;
  rest.tick = chunk->min_start;
  rest.last = chunk->max_start;
  part = gb_passage_split (&rest, self->from);
  for (guint i = 0; sweep->levels != NULL && i < part.n; i++)
    sweep->levels[gb_passage_at (&part, i)->group] += gb_passage_at (&part, i)->change;
  part = gb_passage_split (&rest, self->to);
  if (part.n > 0 && sweep->play != NULL)
    sweep->play (&part, sweep->user_data);
  else
    gb_passage_unpack (&part, part.n, sweep->step, sweep->user_data);
}

static gboolean
play_reel (Replay *self, const GbReel *reel, GbEffort *effort, GError **error)
{
  find_moves (self);
  for (guint i = 0; self->lists_any && i < reel->n_chunks && reel->chunks[i]->min_start < self->to;
       i++)
    {
      const GbChunk *chunk = reel->chunks[i];

      if (chunk->max_start < self->from && self->sweep->levels == NULL)
        continue;
      if (!load_steps (self->player, chunk, error))
        return FALSE;
      play_chunk (self, chunk);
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
  self->reel = (GbPassage){ player->steps, .move_of = self->move_of, .moves = self->moves };
  memset (self->slots, 0, sizeof self->slots);
  for (guint i = 0; i < reels->len; i++)
    {
      const GbReel *reel = &g_array_index (reels, GbReel, i);
      gboolean is_earlier = reel->kinds->max_start < from;

      if (reel->kinds->min_start >= to || (is_earlier && sweep->levels == NULL))
        continue;
      if (!load_reel (player, reel, error))
        return FALSE;
      if (is_earlier)
        enter_reel (self);
      else if (!play_reel (self, reel, &effort, error))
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
