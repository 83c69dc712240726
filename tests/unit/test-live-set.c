/* test-live-set.c: live sets against a balanced tree, and the room that they take. */
#include "store/gb-chunk.h"
#include "store/writer/live/gb-live-set-internal.h"

static int
compare_addresses (gconstpointer a, gconstpointer b, gpointer unused)
{
  guint64 left = ((const GbBlock *) a)->address, right = ((const GbBlock *) b)->address;

  return (left > right) - (left < right);
}

static void
assert_same (const GbBlock *got, const GbBlock *want)
{
  g_assert_true (got->address == want->address && got->size == want->size
                 && got->start == want->start && got->key == want->key);
}

typedef struct
{
  GTree *model;
  gboolean by_address;
  guint64 last;
  gsize n;
} Walk;

static void
check_next (const GbBlock *block, gpointer data)
{
  Walk *self = data;
  guint64 place = self->by_address ? block->address : block->start;

  g_assert_cmpuint (place, >, self->last);
  if (self->model != NULL)
    assert_same (block, g_tree_lookup (self->model, block));
  self->last = place;
  self->n++;
}

static void
check_walks (const GbLiveSet *set, GTree *model, gsize n)
{
  g_assert_cmpuint (set->n_used, ==, n);
  for (gboolean by_address = FALSE; by_address <= TRUE; by_address++)
    {
      Walk walk = { model, by_address };

      gb_live_set_foreach (set, by_address, check_next, &walk);
      g_assert_cmpuint (walk.n, ==, n);
    }
}

/* Strides from a byte to a terabyte, from a base that may wander, at both ends of memory. */
static void
test_against_tree (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (7);

  for (guint round = 0; round < 42; round++)
    {
      g_autoptr (GTree) model = g_tree_new_full (compare_addresses, NULL, g_free, NULL);
      guint64 stride = (guint64) (1 + round % 3) << round;
      GbLiveSet set = { 0 };

      for (guint i = 1; i < 20000; i++)
        {
          guint64 place = 1 + g_rand_int_range (random, 0, 600) + (round % 2 ? i : 0);
          GbBlock block = { round % 5 ? place * stride : -place * stride,
                            (GB_SIZE_LIMIT - i) >> g_rand_int_range (random, 0, 48),
                            GB_TICK_LIMIT - i, g_rand_int (random) };
          const GbBlock *old = g_tree_lookup (model, &block);
          gboolean puts = g_rand_boolean (random);
          GbBlock got;

          g_assert_cmpint (gb_live_set_peek (&set, block.address) != NULL, ==, old != NULL);
          g_assert_cmpint (puts ? gb_live_set_put (&set, &block, &got)
                                : gb_live_set_take (&set, block.address, &got),
                           ==, old != NULL);
          if (old != NULL)
            assert_same (&got, old);
          g_tree_remove (model, &block);
          if (puts)
            {
              GbBlock *copy = g_memdup2 (&block, sizeof block);

              g_tree_insert (model, copy, copy);
            }
        }
      check_walks (&set, model, g_tree_nnodes (model));
      gb_live_set_clear (&set);
    }
}

/* So many that they are sorted in several rounds. */
static void
test_dense_heap (void)
{
  const guint64 n = 600000;
  GbLiveSet set = { 0 };
  GbBlock none;

  for (guint64 i = 1; i <= n; i++)
    gb_live_set_put (&set, &(GbBlock){ 48 * i, 40, i < n / 2 ? i : n + i * 1000003 % n }, &none);
  g_assert_cmpuint (gb_live_set_get_size (&set), <, 26 * n);
  check_walks (&set, NULL, n);
  gb_live_set_clear (&set);
}

/* An allocator that never uses an address again. */
static void
test_wandering_heap (void)
{
  const guint64 n_live = 1000;
  GbLiveSet set = { 0 };
  GbBlock block;

  for (guint64 i = 1; i < 1000000; i++)
    {
      gb_live_set_put (&set, &(GbBlock){ 64 * i, i << 20, i }, &block);
      if (i > n_live)
        g_assert_true (gb_live_set_take (&set, 64 * (i - n_live), &block)
                       && block.size == (i - n_live) << 20);
      g_assert_cmpuint (gb_live_set_get_size (&set), <, 5 << 20);
    }
  check_walks (&set, NULL, n_live);
  gb_live_set_clear (&set);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/live-set/against-tree", test_against_tree);
  g_test_add_func ("/live-set/dense-heap", test_dense_heap);
  g_test_add_func ("/live-set/wandering-heap", test_wandering_heap);
  return g_test_run ();
}
