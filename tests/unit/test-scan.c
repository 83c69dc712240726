/* test-scan.c: the algorithms of a scan, on random input, against their definitions. */
#include "record/scan/gb-block-index.h"
#include "record/scan/gb-dominators.h"
#include "record/scan/gb-reach.h"
#include "store/gb-writer.h"

#include <glib/gstdio.h>

#define MOST_NODES 60

typedef struct
{
  guint32 n;
  guint32 first[MOST_NODES + 1];
  guint32 targets[MOST_NODES * 4];
} Graph;

static void
visit (const Graph *graph, guint32 node, guint64 *seen)
{
  if (*seen >> node & 1)
    return;
  *seen |= (guint64) 1 << node;
  for (guint32 i = graph->first[node]; i < graph->first[node + 1]; i++)
    visit (graph, graph->targets[i], seen);
}

/* The other nodes that node 0 no longer reaches without @node. */
static guint64
find_dominated (const Graph *graph, guint32 node)
{
  guint64 with = 0, without = (guint64) 1 << node;

  visit (graph, 0, &with);
  visit (graph, 0, &without);
  return with & ~without;
}

static void
test_dominators (void)
{
  g_autoptr (GRand) chance = g_rand_new_with_seed (1);

  for (guint round = 0; round < 3000; round++)
    {
      Graph graph = { g_rand_int_range (chance, 1, MOST_NODES) };
      int most = g_rand_int_range (chance, 2, 5), reach = round % 2 ? (int) graph.n : 4;
      g_autofree guint32 *found = NULL;
      guint64 dominated[MOST_NODES];

      for (guint32 node = 0, n = 0; node < graph.n; graph.first[++node] = n)
        for (int i = g_rand_int_range (chance, round % 3 != 0, most + 1); i > 0; i--)
          graph.targets[n++] =
              (node + 4 * graph.n + g_rand_int_range (chance, -reach, reach + 1)) % graph.n;
      found = gb_find_dominators (graph.first, graph.targets, graph.n, 0);
      for (guint32 node = 0; node < graph.n; node++)
        dominated[node] = find_dominated (&graph, node);
      for (guint32 node = 1; node < graph.n; node++)
        {
          guint32 nearest = 0;

          for (guint32 other = 1; other < graph.n; other++)
            if ((dominated[other] >> node & 1) && (dominated[nearest] >> other & 1))
              nearest = other;
          g_assert_cmpuint (found[node], ==, nearest);
        }
    }
}

/* A long list whose items also point to a table, which is the worst case of simpler algorithms. */
static void
test_deep_dominators (void)
{
  const guint32 length = 500000;
  g_autofree guint32 *first = g_new (guint32, 2 * length + 1);
  g_autofree guint32 *targets = g_new (guint32, 2 * length);
  g_autofree guint32 *found = NULL;
  guint32 n = 0;

  for (guint32 node = 0; node < 2 * length; node++)
    {
      first[node] = n;
      if (node + 1 < length)
        targets[n++] = node + 1;
      for (guint32 i = 0; (node == 0 || node + 1 == length) && i < length / 2; i++)
        targets[n++] = length + i;
    }
  first[2 * length] = n;
  found = gb_find_dominators (first, targets, 2 * length, 0);
  for (guint32 node = 1; node < 2 * length; node++)
    g_assert_cmpuint (found[node], ==, node < length ? node - 1 : 0);
}

/* Blocks 0 and 1 are a global's list.  A stack points to the second, and to block 2. */
static void
test_stacks_yield_to_globals (void)
{
  GbHeapGraph graph = { 3, 2, (guint32[]){ 0, 1, 1, 2, 3, 5 },
                        (guint32[]){ GB_EDGE (1, 0), GB_EDGE (0, 0), GB_EDGE (0, 0), GB_EDGE (1, 0),
                                     GB_EDGE (2, 0) },
                        .is_passing = (guint8[]){ FALSE, TRUE } };
  g_autofree guint8 *reach = gb_heap_graph_find_reach (&graph);
  g_autofree guint32 *holders = gb_heap_graph_find_holders (&graph, reach);
  const guint32 expected[] = { 3, 0, 4 };

  g_assert_cmpmem (holders, sizeof expected, expected, sizeof expected);
}

static void
test_index (void)
{
  g_autoptr (GRand) chance = g_rand_new_with_seed (2);

  for (guint round = 0; round < 200; round++)
    {
      GbPair blocks[200]; /* addresses and sizes */
      GbHeapBlocks list;
      guint32 n = g_rand_int_range (chance, 1, G_N_ELEMENTS (blocks));
      guint64 address = 4096;
      GbBlockIndex index;

      for (guint32 i = 0; i < n; i++)
        {
          int scale = g_rand_int_range (chance, 0, 10) == 0 ? 1 << (round % 31) : 40;

          address += g_rand_boolean (chance) ? 0 : g_rand_int_range (chance, 0, scale);
          blocks[i] = (GbPair){ address, g_rand_int_range (chance, 0, scale) };
          address += MAX (blocks[i].value, 1);
        }
      gb_heap_blocks_init (&list, n + 1);
      for (guint32 i = 0; i < n; i++)
        {
          /* Frees that were not seen: of a block at the same address, and of one that was longer.
           */
          gboolean touches_next = i + 1 < n && blocks[i].key + blocks[i].value == blocks[i + 1].key;

          if (i % 5 == 0)
            g_assert_true (gb_heap_blocks_add (&list, blocks[i].key, 1000 * i));
          gb_heap_blocks_add (&list, blocks[i].key, blocks[i].value + (touches_next ? 100 * i : 0));
        }
      g_assert_false (gb_heap_blocks_add (&list, (guint64) 1 << GB_BLOCK_ADDRESS_BITS, 8));
      g_assert_cmpuint (list.n, ==, n);
      gb_block_index_init (&index, &list);
      for (guint32 i = 0; i < 5 * n; i++)
        {
          const GbPair *near = &blocks[i / 5];
          guint64 word =
              near->key
              + (guint64[]){ -1, 0, near->value / 2, near->value - 1, near->value }[i % 5];
          const guint32 *bucket = gb_block_index_get_bucket (&index, word);
          guint32 expected = GB_NO_BLOCK;

          for (guint32 j = 0; j < n; j++)
            if (word - blocks[j].key < MAX (blocks[j].value, 1))
              expected = j;
          g_assert_cmpuint (bucket ? gb_block_index_find (&index, bucket, word) : GB_NO_BLOCK, ==,
                            expected);
          if (expected != GB_NO_BLOCK)
            g_assert_cmpuint (gb_heap_blocks_find (&list, word), ==, expected);
        }
      gb_block_index_clear (&index);
      gb_heap_blocks_clear (&list);
    }
}

#define N_ADDRESSES 24

/* A process as the kernel has it: a fork copies everything. */
typedef struct
{
  guint32 id;
  guint64 sizes[N_ADDRESSES]; /* 0 for no block */
} Process;

typedef struct
{
  gsize announced;
  gsize n;
  GbPair blocks[4 * N_ADDRESSES];
} Visit;

static void
begin_visit (gsize n_blocks, gpointer visit)
{
  ((Visit *) visit)->announced = n_blocks;
}

static void
visit_block (guint64 address, guint64 size, gpointer data)
{
  Visit *self = data;

  g_assert_cmpuint (self->n, <, G_N_ELEMENTS (self->blocks));
  g_assert_true (self->n == 0 || self->blocks[self->n - 1].key <= address);
  self->blocks[self->n++] = (GbPair){ address, size };
}

static void
assert_heap (GbWriter *writer, const Process *process)
{
  guint64 sizes[N_ADDRESSES] = { 0 };
  Visit visit = { 0 };
  const GbPair *blocks = visit.blocks;
  gsize n;

  gb_writer_visit_heap (writer, process->id, &(GbHeapVisitor){ begin_visit, visit_block, &visit });
  g_assert_cmpuint (n = visit.n, ==, visit.announced);
  for (gsize i = 0; i < n; i++)
    {
      guint64 *size = &sizes[blocks[i].key - 1];

      g_assert_true (*size == 0 || *size == blocks[i].value);
      *size = blocks[i].value;
    }
  g_assert_cmpmem (sizes, sizeof sizes, process->sizes, sizeof sizes);
}

static void
take_step (GbWriter *writer, GArray *living, GRand *chance, guint serial)
{
  guint who = g_rand_int_range (chance, 0, (int) living->len),
        dice = g_rand_int_range (chance, 0, 20);
  Process *process = &g_array_index (living, Process, who), child = *process;
  guint32 key = gb_writer_key (writer, process->id, 0, 0, 0);
  guint slot = g_rand_int_range (chance, 0, N_ADDRESSES);

  if (dice == 0 && living->len > 1)
    {
      gb_writer_exit (writer, key);
      g_array_remove_index (living, who);
    }
  else if (dice == 1 && living->len < 8)
    {
      child.id = gb_writer_add_process (writer, serial, NULL);
      gb_writer_fork (writer, process->id, child.id);
      g_array_append_val (living, child);
    }
  else if ((process->sizes[slot] = process->sizes[slot] != 0 ? 0 : serial) != 0)
    gb_writer_alloc (writer, GB_LAYER_HEAP, key, slot + 1, serial);
  else
    gb_writer_free_block (writer, GB_LAYER_HEAP, key, slot + 1);
}

static void
test_inherited_blocks (void)
{
  g_autofree char *folder = g_dir_make_tmp ("goldbar-scan-XXXXXX", NULL);
  g_autofree char *path = g_build_filename (folder, "store", NULL);

  for (guint seed = 0; seed < 30; seed++)
    {
      g_autoptr (GRand) chance = g_rand_new_with_seed (seed);
      g_autoptr (GbWriter) writer = gb_writer_new (path, NULL);
      g_autoptr (GArray) living = g_array_new (FALSE, FALSE, sizeof (Process));

      g_array_append_vals (living, &(Process){ gb_writer_add_process (writer, 1, NULL) }, 1);
      for (guint serial = 2; serial < 1500; serial++)
        {
          take_step (writer, living, chance, serial);
          assert_heap (writer, &g_array_index (living, Process, serial % living->len));
        }
      g_unlink (path);
    }
  g_rmdir (folder);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/scan/dominators", test_dominators);
  g_test_add_func ("/scan/deep-dominators", test_deep_dominators);
  g_test_add_func ("/scan/stacks-yield-to-globals", test_stacks_yield_to_globals);
  g_test_add_func ("/scan/index", test_index);
  g_test_add_func ("/scan/inherited-blocks", test_inherited_blocks);
  return g_test_run ();
}
