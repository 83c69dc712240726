/* gb-lanes.c: a step costs one addition and one maximum for each eight lanes. */
#include "analysis/scan/gb-lanes-internal.h"

#include "analysis/columns/gb-rows-internal.h"
#include "base/gb-simd.h"

#include <string.h>

#define WIDTH 8
#define CHANGE_BITS 21 /* with the sign, so that a run of them fits in a lane */

/* A move that is too large has this for its ticks, which no run of others reaches. */
#define TOO_LARGE (1 << 30)
#define GAP_LIMIT (TOO_LARGE / GB_STEPS_IN_LANES)

typedef guint32 Vector
    __attribute__ ((vector_size (WIDTH * sizeof (guint32)), aligned (4), may_alias));

G_ALWAYS_INLINE static inline void
keep_highs (Vector *highs, const Vector *sums)
{
  Vector high;

  for (guint lane = 0; lane < WIDTH; lane++)
    high[lane] = MAX ((gint32) (*highs)[lane], (gint32) (*sums)[lane]);
  *highs = high;
}

GB_VECTORIZED static gboolean
add_steps (const GbLevelStep *restrict steps, gsize n, GbLaneSums *restrict result)
{
#define LANES(line)                                                                                \
  {                                                                                                \
    [GB_LANE_OF_TOTAL] = G_MAXUINT32, [GB_LANE_OF_LINE + (line)] = G_MAXUINT32                     \
  }
  static const guint32 masks[GB_LINES_IN_LANES][GB_N_LANES] = {
    LANES (0), LANES (1), LANES (2), LANES (3),  LANES (4),  LANES (5),  LANES (6),
    LANES (7), LANES (8), LANES (9), LANES (10), LANES (11), LANES (12), LANES (13),
  };
  Vector sums[2] = { 0 }, highs[2] = { 0 };
  guint64 bits = 0;

  for (gsize i = 0; i < n; i++)
    {
      bits |= steps[i].change + (1 << (CHANGE_BITS - 1));
      for (guint half = 0; half < 2; half++)
        {
          sums[half] += ((const Vector *) masks[steps[i].group])[half] & (guint32) steps[i].change;
          keep_highs (&highs[half], &sums[half]);
        }
    }
  memcpy (result->changes, sums, sizeof sums);
  memcpy (result->rises, highs, sizeof highs);
  return bits >> CHANGE_BITS == 0;
}

gboolean
gb_lanes_add_to_lines (const GbLevelStep *steps, gsize n, GbLaneSums *sums)
{
  return add_steps (steps, n, sums);
}

void
gb_lanes_init_lines (GbLanes *self, guint n_lines)
{
  *self = (GbLanes){ .n_lanes = GB_LANE_OF_LINE + n_lines > WIDTH ? GB_N_LANES : WIDTH };
  for (guint line = 0; line < n_lines; line++)
    self->masks[line] = 1 << GB_LANE_OF_TOTAL | 1 << (GB_LANE_OF_LINE + line);
}

void
gb_lanes_init_tree (GbLanes *self, guint n_groups, const guint32 *parents)
{
  *self = (GbLanes){ .n_lanes = GB_LANE_OF_GROUP + n_groups > WIDTH ? GB_N_LANES : WIDTH };
  for (guint group = 0; group < n_groups; group++)
    self->masks[group] =
        1 << (GB_LANE_OF_GROUP + group)
        | (parents != NULL && parents[group] != GB_NO_GROUP ? self->masks[parents[group]] : 0);
}

void
gb_lanes_clear (GbLanes *self)
{
  g_clear_pointer (&self->vectors, g_aligned_free);
}

static void
prepare (GbLanes *self, const GbPassage *passage)
{
  gsize n_lanes = self->n_lanes;
  guint32 *lanes;

  gb_lanes_clear (self);
  lanes = self->vectors = g_aligned_alloc0 (passage->n_moves, n_lanes * sizeof *lanes, 64);
  for (guint i = 0; i < passage->n_moves; i++, lanes += n_lanes)
    {
      const GbLevelStep *move = &passage->moves[i];
      gboolean fits = ABS (move->change) < 1 << (CHANGE_BITS - 1) && move->offset < GAP_LIMIT;

      for (guint mask = self->masks[move->group]; mask != 0; mask &= mask - 1)
        lanes[__builtin_ctz (mask)] = move->change;
      lanes[GB_LANE_OF_TICKS] = fits ? move->offset : TOO_LARGE;
    }
  self->edition = passage->edition;
}

G_ALWAYS_INLINE static inline void
add_vectors (const Vector *restrict vectors, GbPassage passage, gsize n_halves,
             GbLaneSums *restrict result)
{
  Vector sums[2] = { 0 }, highs[2] = { 0 };

#pragma GCC unroll 4
  for (gsize i = 0; i < passage.n; i++)
    for (gsize half = 0; half < n_halves; half++)
      {
        sums[half] += vectors[n_halves * passage.move_of[passage.codes[i]] + half];
        keep_highs (&highs[half], &sums[half]);
      }
  memcpy (result->changes, sums, sizeof sums);
  memcpy (result->rises, highs, sizeof highs);
}

GB_VECTORIZED static void
add_passage (const Vector *vectors, const GbPassage *passage, gboolean is_wide, GbLaneSums *sums)
{
  if (is_wide)
    add_vectors (vectors, *passage, 2, sums);
  else
    add_vectors (vectors, *passage, 1, sums);
}

gboolean
gb_lanes_add_passage (GbLanes *self, const GbPassage *passage, GbLaneSums *sums)
{
  if (self->edition != passage->edition)
    prepare (self, passage);
  add_passage (self->vectors, passage, self->n_lanes > WIDTH, sums);
  return sums->rises[GB_LANE_OF_TICKS] < TOO_LARGE;
}
