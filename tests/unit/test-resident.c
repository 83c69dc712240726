/* test-resident.c: dividing pages among blocks, damaged snapshots, and the footprint's links. */
#include "analysis/pivot/gb-result.h"
#include "analysis/report/gb-footprint.h"
#include "import/resident/gb-page-owners.h"
#include "import/resident/gb-resident-reader.h"
#include "lib/gb-test.h"
#include "record/snapshot/gb-snapshot.h"
#include "record/snapshot/gb-tally.h"

#include <unistd.h>

#define PAGE 256 /* small, so that the model can visit every byte */
#define N_PAGES 64
#define BASE 0x10000
#define N_KEYS 5

static GbWriter *
new_writer (const char *name)
{
  g_autofree char *path = gb_test_path (name);

  return gb_writer_new (path, NULL);
}

/* Sets each byte of @holder to 1 + the number of its block's key. */
static void
allocate_randomly (GbWriter *writer, const guint32 *keys, guint8 *holder)
{
  guint size;

  for (guint at = g_test_rand_int_range (0, PAGE); at < N_PAGES * PAGE; at += size)
    {
      guint k = g_test_rand_int_range (0, N_KEYS);

      size = g_test_rand_int_range (1, g_test_rand_bit () ? 40 : 3 * PAGE);
      if (g_test_rand_bit () && at + size <= N_PAGES * PAGE)
        {
          gb_writer_alloc (writer, GB_LAYER_HEAP, keys[k], BASE + at, size);
          memset (holder + at, k + 1, size);
        }
    }
}

/* Makes pages resident at random, and adds each to @expected, whose first element is free heap. */
static GArray *
touch_randomly (const guint8 *holder, double *expected, guint *tolerance)
{
  GArray *runs = g_array_new (FALSE, FALSE, sizeof (GbResidentRun));

  for (guint page = 0, length; page < N_PAGES; page += length + g_test_rand_int_range (0, 4))
    {
      length = g_test_rand_int_range (1, MIN (8, N_PAGES - page) + 1);
      g_array_append_vals (
          runs, &(GbResidentRun){ BASE + page * PAGE, BASE + (page + length) * PAGE, PAGE }, 1);
      for (const guint8 *bytes = holder + page * PAGE; bytes < holder + (page + length) * PAGE;
           bytes += PAGE)
        {
          guint used = 0;

          for (guint i = 0; i < PAGE; i++)
            used += bytes[i] != 0;
          for (guint i = 0; i < PAGE; i++)
            if (bytes[i] != 0 || used == 0)
              {
                expected[bytes[i]] += used != 0 ? (double) PAGE / used : 1;
                /* Each piece of a block is rounded to a whole byte. */
                tolerance[bytes[i]] += used != 0 && (i == 0 || bytes[i] != bytes[i - 1]);
              }
        }
    }
  return runs;
}

static void
test_division (void)
{
  g_autoptr (GbWriter) writer = new_writer ("store");

  for (guint round = 0; round < 100; round++)
    {
      guint32 process = gb_writer_add_process (writer, round, "p"), keys[N_KEYS];
      guint8 holder[N_PAGES * PAGE] = { 0 };
      double expected[N_KEYS + 1] = { 0 }, found[N_KEYS + 1] = { 0 }, difference = 0;
      guint tolerance[N_KEYS + 1] = { 0 };
      g_autoptr (GArray) runs = NULL, shares = NULL;
      GbPageOwners *owners;

      for (guint k = 0; k < N_KEYS; k++)
        keys[k] = gb_writer_key (writer, process, gb_writer_add_thread (writer, process, k), 0, 0);
      allocate_randomly (writer, keys, holder);
      runs = touch_randomly (holder, expected, tolerance);
      owners = gb_page_owners_new (writer, process, PAGE);
      shares = gb_page_owners_divide (owners, runs, TRUE);
      gb_page_owners_free (owners);

      for (guint i = 1; i < shares->len; i++)
        {
          const GbPageShare *share = &g_array_index (shares, GbPageShare, i);

          found[share->holder == GB_HELD_BY_FREE_HEAP ? 0 : share->key - keys[0] + 1] +=
              share->bytes;
        }
      for (guint k = 0; k <= N_KEYS; k++)
        {
          g_assert_cmpfloat_with_epsilon (found[k], expected[k], tolerance[k] + 0.01);
          difference += found[k] - expected[k];
        }
      g_assert_cmpfloat_with_epsilon (difference, 0, 0.01);
    }
}

static GBytes *
make_snapshot (const char *name, guint64 heap_pages)
{
  guint64 page = sysconf (_SC_PAGESIZE);
  g_autoptr (GbTally) tally = gb_tally_new (name, 1000 * page);
  g_autoptr (GArray) runs = g_array_new (FALSE, FALSE, sizeof (GbPageRun));

  g_array_append_vals (runs, &(GbPageRun){ 16 * page, heap_pages, page }, 1);
  gb_tally_begin_process (tally, 7, "a \"quoted\\\" game", 90 * page, 50 * page, 0);
  gb_tally_add_private (tally, GB_PAGE_HEAP, "[heap]", 16 * page, heap_pages * page, runs);
  gb_tally_add_shared (tally, GB_PAGE_IMAGE, "/lib/libc.so.6", 512 * page, 40 * page);
  gb_tally_add (tally, GB_PAGES_SHARED, GB_PAGES_STANDBY, GB_PAGE_MAP_FILE, "Page cache",
                99 * page);
  gb_tally_add (tally, GB_PAGES_OF_NOBODY, GB_PAGES_ACTIVE, GB_PAGE_PAGED_POOL, "dentry", 9 * page);
  gb_tally_add (tally, GB_PAGES_OF_NOBODY, GB_PAGES_ACTIVE, GB_PAGE_PAGED_POOL, NULL, 2 * page);
  gb_tally_add (tally, GB_PAGES_OF_NOBODY, GB_PAGES_FREE, GB_PAGE_FREE, NULL,
                1000 * page - tally->total);
  gb_tally_warn (tally, "A warning");
  return gb_tally_finish (tally);
}

static void
test_damage (void)
{
  g_autoptr (GBytes) snapshot = make_snapshot ("s", 50);
  g_autoptr (GbWriter) writer = new_writer ("store");
  g_autoptr (GbResidentReader) reader = gb_resident_reader_new (writer, NULL);
  const GArray *warnings = gb_writer_get_catalog (writer)->warnings;
  gsize size;
  const guint8 *whole = g_bytes_get_data (snapshot, &size);

  g_assert_true (gb_resident_reader_read (reader, whole, size, TRUE));
  for (gsize length = 1; length < size; length++)
    {
      g_autofree guint8 *cut = g_memdup2 (whole, length);
      guint before = warnings->len;

      if (gb_resident_reader_read (reader, cut, length, TRUE))
        g_assert_cmpuint (warnings->len, ==, before + 1);
    }
  for (guint round = 0; round < 2000; round++)
    {
      g_autofree guint8 *changed = g_memdup2 (whole, size);

      changed[g_test_rand_int_range (0, size)] = g_test_rand_int ();
      gb_resident_reader_read (reader, changed, size, TRUE);
    }
  g_assert_true (gb_writer_finish (writer, NULL));
}

static void
test_cancel (void)
{
  guint32 pid = getpid ();
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;

  g_cancellable_cancel (cancellable);
  g_assert_null (
      gb_snapshot_take (&(GbSnapshotOptions){ NULL, &pid, 1 }, NULL, cancellable, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

/* Returns how many views it checked. */
static guint
check_node (GbTrace *trace, const GbFootprintNode *node)
{
  guint n_views = node->view != NULL && g_str_equal (node->view->table->id, "resident");
  gint64 sum = 0;

  if (n_views > 0)
    {
      g_autoptr (GbResult) result = gb_result_new_total (trace, node->view, NULL, NULL, NULL);

      g_assert_cmpint (gb_result_next (result, NULL)[0].number, ==, node->size);
    }
  for (guint i = 0; i < node->children->len; i++)
    {
      n_views += check_node (trace, node->children->pdata[i]);
      sum += ((GbFootprintNode *) node->children->pdata[i])->size;
    }
  if (node->children->len > 0)
    g_assert_cmpint (sum, ==, node->size);
  return n_views;
}

static void
test_links (void)
{
  g_autofree char *path = gb_test_path ("store");
  g_autoptr (GbWriter) writer = gb_writer_new (path, NULL);
  g_autoptr (GbResidentReader) reader = gb_resident_reader_new (writer, NULL);
  g_autoptr (GbStore) store = NULL;
  g_autoptr (GbTrace) trace = NULL;
  g_autoptr (GbFootprint) report = NULL;
  guint n_views = 0;

  for (guint i = 1; i <= 3; i++)
    {
      g_autoptr (GBytes) bytes = make_snapshot ("same", 10 * i);

      gb_writer_set_time (writer, i);
      gb_resident_reader_read (reader, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes),
                               TRUE);
    }
  g_assert_true (gb_writer_finish (writer, NULL));
  store = gb_store_open (path, NULL, NULL, NULL);
  trace = gb_trace_new (store, NULL);

  report = gb_footprint_new (trace, &(GbFootprintOptions){ .snapshot = "same #2" }, NULL, NULL);
  g_assert_cmpstrv (report->snapshots, ((const char *[]){ "same", "same #2", "same #3", NULL }));
  g_assert_cmpint (((GbFootprintNode *) report->figures->pdata[0])->size, ==,
                   1000 * sysconf (_SC_PAGESIZE));
  for (guint i = 0; i < report->figures->len; i++)
    n_views += check_node (trace, report->figures->pdata[i]);
  g_assert_cmpuint (n_views, >, 20);
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/resident/division", test_division);
  g_test_add_func ("/resident/damage", test_damage);
  g_test_add_func ("/resident/cancel", test_cancel);
  g_test_add_func ("/footprint/links", test_links);
  return g_test_run ();
}
