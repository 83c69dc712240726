/* test-store.c: the codec, and the writer's rules for pairing. */
#include "analysis/series/gb-series.h"
#include "lib/gb-model.h"
#include "lib/gb-test.h"
#include "store/gb-codec.h"

#define PAGE 4096
#define N_PAGES 48

typedef struct
{
  char *path;
  GbWriter *writer;
  guint32 process;
  guint32 key;
  gint64 now;
  GbTrace *trace;
} Fixture;

static void
set_up (Fixture *self, gconstpointer data)
{
  self->path = gb_test_path ("test.goldbar");
  self->writer = gb_writer_new (self->path, NULL);
  self->process = gb_writer_add_process (self->writer, 7, "game");
  self->key = gb_writer_key (
      self->writer, self->process, 0, 0,
      gb_writer_traits (self->writer, &(GbTraits){ .event = gb_writer_string (self->writer, "call"),
                                                   .allocator = gb_writer_allocator (
                                                       self->writer, self->process, 1) }));
}

static void
tear_down (Fixture *self, gconstpointer data)
{
  g_clear_pointer (&self->trace, gb_trace_unref);
  gb_writer_free (self->writer);
  g_free (self->path);
}

/* The writer, one nanosecond later. */
static GbWriter *
next (Fixture *self)
{
  gb_writer_set_time (self->writer, ++self->now);
  return self->writer;
}

static char *
ask (Fixture *self, const char *table, const char *group, const char *columns, const char *sort,
     GbRange range)
{
  g_autoptr (GbView) view = gb_test_view (table, group, columns);
  g_autoptr (GPtrArray) rows = NULL;

  if (self->trace == NULL)
    self->trace = gb_test_finish (self->writer, self->path);
  view->sort = g_strdup (sort);
  view->range = range;
  rows = gb_test_list_rows (self->trace, view, NULL);
  return g_strjoinv (" ", (char **) rows->pdata);
}

#define assert_rows(self, table, group, columns, sort, want)                                       \
  G_STMT_START                                                                                     \
  {                                                                                                \
    g_autofree char *got = ask (self, table, group, columns, sort, GB_RANGE_WHOLE);                \
    g_assert_cmpstr (got, ==, want);                                                               \
  }                                                                                                \
  G_STMT_END

static void
test_codec_round_trip (void)
{
  g_autoptr (GbCodec) codec = gb_codec_new ();

  for (guint round = 0; round < 600; round++)
    {
      gsize n = g_test_rand_int_range (1, round % 10 ? 40 : 9000);
      guint bits = round % 65, shift = g_test_rand_int_range (0, 64);
      guint64 base = (guint64) g_test_rand_int () << 32 | (guint32) g_test_rand_int ();
      g_autofree guint64 *values = g_new (guint64, 3 * n);
      g_autoptr (GByteArray) blob = g_byte_array_new ();
      const GByteArray *encoded;

      for (gsize i = 0; i < n; i++)
        {
          guint64 noise = (guint64) g_test_rand_int () << 32 | (guint32) g_test_rand_int ();

          values[i] = values[n + i] =
              base + (bits ? noise >> (64 - bits) << (round % 3 ? 0 : shift) : 0);
        }
      encoded = gb_codec_encode (codec, round, values + n, n, round % 2);
      g_byte_array_append (blob, encoded->data, encoded->len);
      g_assert_true (gb_codec_decode (codec, round, blob, values + 2 * n, n));
      g_assert_cmpmem (values, n * 8, values + 2 * n, n * 8);

      g_assert_false (gb_codec_decode (codec, round + 1, blob, values + n, n));
      g_assert_false (gb_codec_decode (codec, round, blob, values + n, n + 1));
      blob->data[g_test_rand_int_range (0, blob->len)] ^= 1 << round % 8;
      g_assert_false (gb_codec_decode (codec, round, blob, values + n, n));
    }
}

static void
test_slim_codec_round_trip (void)
{
  g_autoptr (GbCodec) codec = gb_codec_new ();

  for (guint round = 0; round < 400; round++)
    {
      gsize n = g_test_rand_int_range (1, round % 10 ? 40 : 9000);
      gboolean steps = round % 2;
      guint bits = round / 2 % (33 - steps);
      guint64 base = steps ? (guint64) (guint32) g_test_rand_int () << 15 : 0;
      guint32 mask = round % 3 ? G_MAXUINT32 : G_MAXUINT32 << round % 32;
      g_autofree guint64 *want = g_new (guint64, n), *got = g_new (guint64, n);
      g_autofree guint32 *values = g_new (guint32, n);
      const GByteArray *blob;

      for (gsize i = 0; i < n; i++)
        {
          values[i] = (guint64) (guint32) g_test_rand_int () >> (32 - bits) & mask;
          values[i] = steps ? values[i] * (i > 0) : values[i] + round;
          want[i] = base + values[i];
        }
      blob = steps ? gb_codec_encode_steps (codec, round, base, values, n)
                   : gb_codec_encode_slim (codec, round, values, n);
      g_assert_true (gb_codec_decode (codec, round, blob, got, n));
      g_assert_cmpmem (got, n * 8, want, n * 8);
    }
}

static void
test_stack_depth_is_limited (void)
{
  for (guint depth = GB_STACK_DEPTH_LIMIT; depth <= GB_STACK_DEPTH_LIMIT + 1; depth++)
    {
      g_autofree char *path = gb_test_path (depth % 2 ? "deeper.goldbar" : "deep.goldbar");
      GbWriter *writer = gb_writer_new (path, NULL);
      guint32 location = gb_writer_location (writer, 0, 0x1000, FALSE);
      g_autoptr (GbStore) store = NULL;
      g_autoptr (GError) error = NULL;

      for (guint32 i = 0, stack = 0; i < depth; i++)
        stack = gb_writer_add_stack (writer, stack, location);
      g_assert_true (gb_writer_finish (writer, NULL));
      gb_writer_free (writer);
      store = gb_store_open (path, NULL, NULL, &error);
      if (depth == GB_STACK_DEPTH_LIMIT)
        g_assert_nonnull (store);
      else
        g_assert_error (error, GB_ERROR, GB_ERROR_LIMIT);
    }
}

static void
test_commit_splits (Fixture *self, gconstpointer data)
{
  gb_writer_claim (next (self), GB_LAYER_COMMIT, self->key, 0x10, 0x50);
  g_assert_cmpuint (gb_writer_release (next (self), GB_LAYER_COMMIT, self->key, 0x20, 0x10), ==,
                    0x10);
  gb_writer_claim (next (self), GB_LAYER_COMMIT, self->key, 0x08, 0x68);
  g_assert_cmpuint (gb_writer_release (next (self), GB_LAYER_COMMIT, self->key, 0x100, 0x10), ==,
                    0);
  assert_rows (self, "commit", "", "start,address,size,end", "start",
               "1|0x10|16| 1|0x20|16|2 1|0x30|48| 3|0x8|8| 3|0x20|16| 3|0x60|16|");
}

static void
test_custom_blocks (Fixture *self, gconstpointer data)
{
  gb_writer_custom_alloc (next (self), self->key, 0x100, 64, G_MAXUINT64);
  gb_writer_custom_alloc (next (self), self->key, 0x140, 0, 2);
  gb_writer_custom_alloc (next (self), self->key, 0x140, 32, 3);
  gb_writer_custom_alloc (next (self), self->key, 0x130, 32, 4);
  gb_writer_custom_free (next (self), self->key, 0x104, 0, 0);
  gb_writer_custom_free (next (self), self->key, 0x100, 0, 0);
  gb_writer_custom_free (next (self), self->key, 0x140, G_MAXUINT64, 0);
  assert_rows (self, "custom", "", "metadata,address,size,end,ended_by", "start",
               "18446744073709551615|0x100|48|6|free 18446744073709551615|0x130|16|4|overwritten "
               "2|0x140|0|7|free 3|0x140|16|4|overwritten 3|0x150|16|7|free 4|0x130|16||never "
               "4|0x140|16|7|free");
  assert_rows (self, "problems", "", "time,kind,allocator", NULL, "4|double-allocation|1");
}

static void
test_exit_ends_the_trace (Fixture *self, gconstpointer data)
{
  g_autofree char *beyond = NULL;

  gb_writer_alloc (next (self), GB_LAYER_HEAP, self->key, 0x10, 100);
  gb_writer_alloc (next (self), GB_LAYER_POOL, self->key, 0x10, 7);
  gb_writer_claim_from_start (self->writer, GB_LAYER_IMAGES, self->key, 0x1000, 50);
  gb_writer_exit (self->writer, self->key);

  assert_rows (self, "heap", "type,ended_by", "leaked,peak", NULL, "AIFO|exit|100|100");
  assert_rows (self, "pool", "type,ended_by", "leaked", NULL, "AIFO|never|7");
  assert_rows (self, "images", "type", "start,at_peak", NULL, "AIFO|0|50");
  g_assert_cmpint (gb_trace_get_duration (self->trace), ==, 3);
  beyond = ask (self, "heap", "type", "impacting_size,leaked", NULL, (GbRange){ 0, 9 });
  g_assert_cmpstr (beyond, ==, "AIFI|0|100");
}

static void
test_sums_cannot_overflow (Fixture *self, gconstpointer data)
{
  const guint64 huge = ((guint64) 1 << 48) - 1;
  g_auto (GStrv) warnings = NULL;

  gb_writer_alloc (next (self), GB_LAYER_HEAP, self->key, 8, G_MAXUINT64);
  for (guint i = 1; i <= 5000; i++)
    gb_writer_alloc (next (self), GB_LAYER_HEAP, self->key, 16 * i, huge);
  assert_rows (self, "heap", "process", "count,size", NULL, "game (7)|4096|1152921504606842880");
  warnings = gb_catalog_list_warnings (gb_trace_get_catalog (self->trace));
  g_assert_true (g_str_has_suffix (warnings[0], "(905)"));
}

/* At every moment each page counts once, for the first layer that holds it. */
static void
test_budget_counts_each_page_once (Fixture *self, gconstpointer data)
{
  static const GbLayer layers[] = { GB_LAYER_COMMIT, GB_LAYER_IMAGES, GB_LAYER_THREAD_STACKS };
  static const char *const usages[] = { GB_USAGE_COMMITS, GB_USAGE_IMAGES, GB_USAGE_THREAD_STACKS };
  g_autoptr (GPtrArray) wanted = g_ptr_array_new_with_free_func (g_free);
  gboolean held[3][N_PAGES] = { 0 };

  gb_writer_track_budget (self->writer);
  for (guint step = 0; step < 300; step++)
    {
      guint layer = g_test_rand_int_range (0, 3), first = g_test_rand_int_range (1, N_PAGES - 8);
      guint n = g_test_rand_int_range (1, 8), pages[3] = { 0 };
      gboolean claims = step == 0 || g_test_rand_int_range (0, 5) < 2;
      GString *want = g_string_new (NULL);

      if (claims)
        gb_writer_claim (next (self), layers[layer], self->key, first * PAGE, n * PAGE);
      else
        gb_writer_release (next (self), layers[layer], self->key, first * PAGE, n * PAGE);
      for (guint page = first; page < first + n; page++)
        held[layer][page] = claims;
      for (guint page = 0; page < N_PAGES; page++)
        pages[held[1][page]   ? 1
              : held[2][page] ? 2
                              : 0] += held[0][page] | held[1][page] | held[2][page];
      for (guint i = 0; i < 3; i++)
        if (pages[i] > 0)
          g_string_append_printf (want, "%s%s|%u", want->len ? " " : "", usages[i],
                                  pages[i] * PAGE);
      g_ptr_array_add (wanted, g_string_free (want, FALSE));
    }

  for (guint step = 0; step < wanted->len; step++)
    {
      g_autofree char *got =
          ask (self, "title-memory", "usage", "size", "usage", (GbRange){ step + 2, step + 2 });

      g_assert_cmpstr (got, ==, wanted->pdata[step]);
    }
}

static void
test_aggregates (Fixture *self, gconstpointer data)
{
  gb_writer_alloc (next (self), GB_LAYER_HEAP, self->key, 0x10, 16);
  gb_writer_free_block (next (self), GB_LAYER_HEAP, self->key, 0x10);
  gb_writer_alloc (next (self), GB_LAYER_HEAP, self->key, 0x10, 17);
  gb_writer_alloc (next (self), GB_LAYER_HEAP, self->key, G_MAXUINT64 - 15, 2048);
  gb_writer_realloc (next (self), self->key, 0x10, 0x30, 17);
  assert_rows (self, "heap", "process",
               "temporary,size:avg,size:min,size:max,size:unique,address:max,lifetime:sum,lifetime:"
               "avg,address,event",
               NULL, "game (7)|1|525|16|2048|3|0xfffffffffffffff0|3|2||call");
  assert_rows (self, "heap", "size_class", "count", "size_class", "1-16 B|1 17-32 B|2 1-2 KB|1");
  assert_rows (self, "heap", "size", "size", "-size", "2048|2048 17|34 16|16");
  assert_rows (self, "events", "", "time,size", NULL, "1|16 2|16 3|17 4|2048 5|17");
}

static void
test_counters_never_add_up (Fixture *self, gconstpointer data)
{
  static const struct
  {
    const char *kind;
    const char *snapshot;
    guint64 bytes;
  } readings[] = { { "Resident", NULL, 50 },
                   { "Working set", "a", 30 },
                   { "Working set", "b", 40 } };
  g_autoptr (GbView) view = gb_test_view ("counters", "process", "");
  g_autoptr (GbSeries) series = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (readings); i++)
    {
      GbTraits traits = { .kind = gb_writer_string (self->writer, readings[i].kind),
                          .snapshot = gb_writer_string (self->writer, readings[i].snapshot) };
      guint32 key = gb_writer_key (self->writer, self->process, 0, 0,
                                   gb_writer_traits (self->writer, &traits));

      gb_writer_counter (next (self), key, readings[i].bytes);
    }
  gb_writer_exit (next (self), self->key);
  gb_writer_mark (next (self), 0, 0, "later");
  self->trace = gb_test_finish (self->writer, self->path);

  series = gb_series_new (self->trace, view, 100, 8, NULL, NULL);
  g_assert_cmpuint (series->n_lines, ==, 2);
  g_assert_cmpstr (series->lines[1].name, ==, "game (7): Working set");
  g_assert_cmpmem (series->lines[0].last, series->n_bins * 8, ((gint64[]){ 0, 50, 50, 50, 0, 0 }),
                   48);
  g_assert_cmpmem (series->lines[1].last, series->n_bins * 8, ((gint64[]){ 0, 0, 30, 40, 0, 0 }),
                   48);
}

/* With a step for each earlier block this would take hours. */
static void
test_growing_arena (Fixture *self, gconstpointer data)
{
  gb_writer_track_budget (self->writer);
  for (guint64 pages = 1; pages <= 100000; pages++)
    gb_writer_claim (next (self), GB_LAYER_COMMIT, self->key, PAGE, pages * PAGE);
  assert_rows (self, "commit", "size", "count", NULL, "4096|100000");
  assert_rows (self, "title-memory", "size", "count", NULL, "4096|100000");
}

static void
test_opening_is_watched (Fixture *self, gconstpointer data)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;
  GbProgress progress = { 0 };

  g_assert_true (gb_writer_finish (self->writer, NULL));
  gb_store_unref (gb_store_open (self->path, &progress, cancellable, NULL));
  g_assert_cmpfloat (gb_progress_get_fraction (&progress), ==, 1);
  g_cancellable_cancel (cancellable);
  g_assert_null (gb_store_open (self->path, &progress, cancellable, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_assert_cmpfloat (gb_progress_get_fraction (&progress), ==, 0);
}

static void
test_absent_values (Fixture *self, gconstpointer data)
{
  guint32 plain = gb_writer_key (
      self->writer, self->process, 0, 0,
      gb_writer_traits (self->writer,
                        &(GbTraits){ .event = gb_writer_string (self->writer, "other") }));
  g_autoptr (GbView) view = gb_test_view ("events", "process", "count,event,site:unique");
  g_autoptr (GPtrArray) largest = NULL;
  g_autoptr (GPtrArray) compared = NULL;

  gb_writer_event (next (self), plain, 0, 0, 0);
  gb_writer_custom_alloc (next (self), self->key, 0x10, 8, G_MAXUINT64);
  gb_writer_custom_alloc (next (self), self->key, 0x20, 8, G_MAXUINT64 - 1);
  gb_writer_custom_alloc (next (self), self->key, 0x30, 8, 0);
  assert_rows (self, "events", "", "time", "-metadata", "2 3 4 1");
  assert_rows (self, "events", "metadata", "time", "-metadata",
               "18446744073709551615|2 18446744073709551614|3 0|4 |1");
  assert_rows (self, "events", "", "time", "-allocator", "2 3 4 1");

  /* The baseline's rows share an event, but the new ones do not. */
  compared = gb_test_list_rows (self->trace, view, &(GbBaseline){ self->trace, { 0, 2 } });
  g_assert_cmpstr (compared->pdata[0], ==, "game|3||0");
  gb_view_add_filter (view, "[metadata]:=0xffffffffffffffff AND [address]:=0x10");
  largest = gb_test_list_rows (self->trace, view, NULL);
  g_assert_cmpstr (largest->pdata[0], ==, "game (7)|1|call|0");
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/store/codec-round-trip", test_codec_round_trip);
  g_test_add_func ("/store/slim-codec", test_slim_codec_round_trip);
  g_test_add_func ("/store/stack-depth-is-limited", test_stack_depth_is_limited);
#define ADD(name, func) g_test_add ("/store/" name, Fixture, NULL, set_up, func, tear_down)
  ADD ("commit-splits", test_commit_splits);
  ADD ("custom-blocks", test_custom_blocks);
  ADD ("exit-ends-the-trace", test_exit_ends_the_trace);
  ADD ("sums-cannot-overflow", test_sums_cannot_overflow);
  ADD ("budget-counts-each-page-once", test_budget_counts_each_page_once);
  ADD ("counters-never-add-up", test_counters_never_add_up);
  ADD ("growing-arena", test_growing_arena);
  ADD ("opening-is-watched", test_opening_is_watched);
  ADD ("absent-values", test_absent_values);
  ADD ("aggregates", test_aggregates);
  return g_test_run ();
}
