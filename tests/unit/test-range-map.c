/* test-range-map.c: a range map against an array that has a value for each address. */
#include "base/containers/gb-range-map.h"

#define N_ADDRESSES 4000

typedef struct
{
  guint64 base;
  guint64 values[N_ADDRESSES]; /* 0 where there is no range */
  guint64 last_end;
} Model;

static void
forget (const GbSpan *piece, gpointer data)
{
  Model *model = data;

  g_assert_cmpuint (piece->begin, >=, model->last_end);
  g_assert_cmpuint (piece->begin, <, piece->end);
  for (guint64 at = piece->begin - model->base; at < piece->end - model->base; at++)
    {
      g_assert_cmpuint (model->values[at], ==, piece->value[0]);
      model->values[at] = 0;
    }
  model->last_end = piece->end;
}

static void
assert_same (const GbRangeMap *map, const Model *model)
{
  guint64 next = 0;

  for (guint at = N_ADDRESSES; at-- > 0;)
    {
      const GbSpan *found = gb_range_map_find (map, model->base + at);
      const GbSpan *after = gb_range_map_next (map, model->base + at);

      next = model->values[at] ?: next;
      g_assert_cmpuint (found ? found->value[0] : 0, ==, model->values[at]);
      g_assert_cmpuint (after ? after->value[0] : 0, ==, next);
    }
}

/* The map fills with short ranges and is thinned out again, in turns. */
static void
test_model (gconstpointer base)
{
  g_autoptr (GbRangeMap) map = gb_range_map_new ();
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  Model model = { *(const guint64 *) base };

  for (guint step = 1; step <= 27000; step++)
    {
      gboolean is_filling = step / 3000 % 2 == 0;
      guint first = g_rand_int_range (random, 0, N_ADDRESSES);
      guint length = g_rand_int_range (random, 1, step % 500 == 0 ? 600 : is_filling ? 5 : 12);
      guint beyond = MIN (first + length, N_ADDRESSES);
      GbSpan span = { model.base + first, model.base + beyond, { step } };

      model.last_end = span.begin;
      gb_range_map_remove (map, span.begin, span.end, forget, &model);
      g_assert_cmpuint (model.last_end, <=, span.end);
      for (guint at = first; at < beyond; at++)
        {
          g_assert_cmpuint (model.values[at], ==, 0);
          model.values[at] = is_filling ? step : 0;
        }
      if (is_filling)
        gb_range_map_insert (map, &span);
      if (step % 250 == 0)
        assert_same (map, &model);
    }

  model.last_end = 0;
  gb_range_map_clear (map, forget, &model);
  g_assert_null (gb_range_map_next (map, 0));
  assert_same (map, &model);
}

int
main (int argc, char **argv)
{
  static const guint64 bases[] = { 0, G_MAXUINT64 - N_ADDRESSES };

  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/range-map/lowest", &bases[0], test_model);
  g_test_add_data_func ("/range-map/highest", &bases[1], test_model);
  return g_test_run ();
}
