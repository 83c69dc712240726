/* test-details.c: the history of an address, and bytes by source line. */
#include "../lib/gb-test.h"
#include "analysis/report/gb-details.h"
#include "store/gb-writer.h"

#define TEXT "a\nb\nc\nd\ne\nf\ng\nh\n"
#define N_REUSES 40
#define ADDRESS 0x5000

typedef struct
{
  GbWriter *writer;
  char *path;
  guint32 process;
} Recording;

static Recording
start (void)
{
  Recording self = { .path = gb_test_path ("details.goldbar") };

  self.writer = gb_writer_new (self.path, NULL);
  self.process = gb_writer_add_process (self.writer, 1, "game");
  return self;
}

static GbTrace *
finish (Recording *self)
{
  g_autoptr (GbStore) store = NULL;

  gb_writer_set_time (self->writer, 10000);
  gb_writer_extend (self->writer);
  g_assert_true (gb_writer_finish (self->writer, NULL));
  gb_writer_free (self->writer);
  store = gb_store_open (self->path, NULL, NULL, NULL);
  g_free (self->path);
  return gb_trace_new (store, NULL);
}

static guint32
call (Recording *self, guint32 parent, const char *function, const char *file, guint line)
{
  GbWriter *writer = self->writer;
  guint32 module = gb_writer_module (writer, &(GbModule){ .path = gb_writer_string (writer, "m") });
  GbSymbol symbol = { gb_writer_string (writer, function),
                      file != NULL ? gb_writer_string (writer, file) : 0, line };

  return gb_writer_stack (writer, parent,
                          gb_writer_add_location (writer, module, line, &symbol, 1));
}

static guint32
key (Recording *self, guint32 process, guint32 stack)
{
  return gb_writer_key (self->writer, process, 0, stack, 0);
}

static GbView *
new_view (const char *table, const char *filter)
{
  GbView *view = gb_view_new (gb_table_find (table, NULL));

  gb_view_place_column (view, "size", FALSE, 0);
  if (filter != NULL)
    gb_view_add_filter (view, filter);
  return view;
}

static GbBlockDetails *
describe (GbTrace *trace, const char *table, const char *filter)
{
  g_autoptr (GbView) view = new_view (table, filter);
  g_autoptr (GbResult) result = gb_result_new (trace, view, NULL, NULL, NULL);

  g_assert_nonnull (gb_result_next (result, NULL));
  return gb_block_details_new (trace, view->table, gb_result_get_origin (result), NULL, NULL);
}

static void
test_history_keeps_the_nearest (void)
{
  Recording recording = start ();
  guint32 taking = key (&recording, recording.process, call (&recording, 0, "take", "a.c", 7));
  guint32 giving = key (&recording, recording.process, call (&recording, 0, "give", "a.c", 9));
  guint32 foreign = key (&recording, gb_writer_add_process (recording.writer, 2, "other"), 0);
  g_autoptr (GbTrace) trace = NULL;

  gb_writer_alloc (recording.writer, GB_LAYER_HEAP, foreign, ADDRESS, 999);
  for (int size = 1; size <= N_REUSES; size++)
    {
      gb_writer_set_time (recording.writer, size * 10);
      gb_writer_alloc (recording.writer, GB_LAYER_HEAP, taking, ADDRESS, size);
      gb_writer_alloc (recording.writer, GB_LAYER_HEAP, taking, ADDRESS + size * 64, 500);
      gb_writer_set_time (recording.writer, size * 10 + 5);
      if (size < N_REUSES)
        gb_writer_free_block (recording.writer, GB_LAYER_HEAP, giving, ADDRESS);
    }
  trace = finish (&recording);

  for (int size = 1; size <= N_REUSES; size++)
    {
      g_autofree char *filter = g_strdup_printf ("[size]:=%d", size);
      g_autoptr (GbBlockDetails) details = describe (trace, "heap", filter);
      int first = MAX (size - GB_HISTORY_REACH, 1);
      int last = MIN (size + GB_HISTORY_REACH, N_REUSES);

      g_assert_cmpuint (g_array_index (details->stack, GbFrameInfo, 0).line, ==, 7);
      g_assert_cmpuint (details->free_stack->len, ==, size < N_REUSES);
      g_assert_cmpuint (details->n_earlier, ==, first - 1);
      g_assert_cmpuint (details->n_later, ==, N_REUSES - last);
      g_assert_cmpuint (details->history->len, ==, last - first + 1);
      for (int i = first; i <= last; i++)
        {
          const GbTenant *tenant = &g_array_index (details->history, GbTenant, i - first);

          g_assert_cmpint (tenant->start, ==, i * 10);
          g_assert_cmpint (tenant->end, ==, i < N_REUSES ? i * 10 + 5 : -1);
          g_assert_cmpint (tenant->is_subject, ==, i == size);
        }
    }
}

static void
test_history_of_a_range (void)
{
  Recording recording = start ();
  guint32 who = key (&recording, recording.process, 0);
  g_autoptr (GbTrace) trace = NULL;
  g_autoptr (GbBlockDetails) details = NULL;

  gb_writer_claim (recording.writer, GB_LAYER_COMMIT, who, 0x1000, 0x8000);
  gb_writer_release (recording.writer, GB_LAYER_COMMIT, who, 0x1000, 0x8000);
  gb_writer_claim (recording.writer, GB_LAYER_COMMIT, who, 0x3000, 0x2000);
  gb_writer_claim (recording.writer, GB_LAYER_COMMIT, who, 0x5000, 0x1000);
  trace = finish (&recording);

  details = describe (trace, "commit", "[size]:=4096");
  g_assert_cmpuint (details->history->len, ==, 2);
  g_assert_cmpuint (g_array_index (details->history, GbTenant, 0).origin.size, ==, 0x8000);
}

static char *
summarize (GbTrace *trace, const char *filter, const char *frame, const char *weight)
{
  g_autoptr (GbView) view = new_view ("heap", NULL);
  g_autoptr (GbSourceDetails) details = NULL;
  g_autofree char *folder = gb_test_path (".");
  GString *out = g_string_new (NULL);
  GbField size;

  gb_field_parse (&size, view->table, weight, NULL);
  details = gb_source_details_new (trace, view, filter, frame, &size, folder, NULL, NULL);
  for (guint i = 0; i < details->lines->len; i++)
    {
      const GbSourceLine *line = &g_array_index (details->lines, GbSourceLine, i);

      g_string_append_printf (out, "%u=%d ", line->line, (int) line->weight);
    }
  g_string_append_printf (out, "own %d %s", (int) details->own, details->text ?: "?");
  return g_string_free (out, FALSE);
}

static void
test_source_lines (void)
{
  g_autofree char *file = gb_test_path ("source.c");
  Recording recording = start ();
  guint32 outer = call (&recording, 0, "walk", file, 1);
  guint32 stacks[] = {
    outer,
    call (&recording, outer, "leaf", "/dev/zero", 3),
    call (&recording, outer, "walk", file, 8),
    call (&recording, 0, "walk", NULL, 0),
    call (&recording, 0, "near", "./source.c", 8),
  };
  g_autoptr (GbTrace) trace = NULL;
  g_autofree char *all = NULL;
  g_autofree char *filtered = NULL;
  g_autofree char *device = NULL;
  g_autofree char *relative = NULL;

  g_file_set_contents (file, "a\r\nb\nc\nd\ne\nf\ng\nh", -1, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (stacks); i++)
    gb_writer_alloc (recording.writer, GB_LAYER_HEAP,
                     key (&recording, recording.process, stacks[i]), ADDRESS + i * 64, 1u << i);
  trace = finish (&recording);

  all = summarize (trace, NULL, "m!walk", "size");
  filtered = summarize (trace, "[size]:=2", "m!walk", "size");
  device = summarize (trace, NULL, "leaf", "size");
  relative = summarize (trace, NULL, "m!near", "size");
  g_assert_cmpstr (relative, ==, "8=16 own 16 " TEXT);
  g_assert_cmpstr (all, ==, "1=3 8=4 0=8 own 13 " TEXT);
  g_assert_cmpstr (filtered, ==, "1=2 own 0 " TEXT);
  g_assert_cmpstr (device, ==, "3=2 own 2 ?");
}

/* The function is at its own highest on line 1, long before the table is. */
static void
test_lines_share_the_tables_peak (void)
{
  Recording recording = start ();
  GbWriter *writer = recording.writer;
  guint32 passing = key (&recording, recording.process, call (&recording, 0, "load", "a.c", 1));
  guint32 kept = key (&recording, recording.process, call (&recording, 0, "load", "a.c", 2));
  guint32 other = key (&recording, recording.process, call (&recording, 0, "play", "a.c", 9));
  g_autoptr (GbTrace) trace = NULL;
  g_autofree char *lines = NULL;

  gb_writer_alloc (writer, GB_LAYER_HEAP, passing, ADDRESS, 50);
  gb_writer_free_block (writer, GB_LAYER_HEAP, passing, ADDRESS);
  gb_writer_alloc (writer, GB_LAYER_HEAP, kept, ADDRESS, 10);
  gb_writer_alloc (writer, GB_LAYER_HEAP, other, ADDRESS + 64, 100);
  trace = finish (&recording);

  lines = summarize (trace, "[stack]:=\"m!load\"", "m!load", "at_peak");
  g_assert_cmpstr (lines, ==, "2=10 own 10 ?");
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/details/history-keeps-the-nearest", test_history_keeps_the_nearest);
  g_test_add_func ("/details/history-of-a-range", test_history_of_a_range);
  g_test_add_func ("/details/source-lines", test_source_lines);
  g_test_add_func ("/details/lines-share-the-tables-peak", test_lines_share_the_tables_peak);
  return g_test_run ();
}
