/* test-overview.c: the overview's figures against the model, and its links against its figures. */
#include "../lib/gb-model.h"
#include "../lib/gb-test.h"
#include "analysis/report/gb-overview.h"

#define entry_at(list, i) ((const GbOverviewEntry *) (list)->pdata[i])

static gint64
add_up (GbTrace *trace, const GbView *link, const char *column)
{
  g_autoptr (GbView) view = gb_test_view (link->table->id, "", column);
  g_autoptr (GbView) checked = gb_view_copy (link);
  g_autoptr (GError) error = NULL;
  g_autoptr (GbResult) total = NULL;

  gb_view_normalize (checked, &error);
  g_assert_no_error (error);
  for (guint i = 0; link->filters[i] != NULL; i++)
    gb_view_add_filter (view, link->filters[i]);
  total = gb_result_new_total (trace, view, NULL, NULL, &error);
  g_assert_no_error (error);
  return gb_result_next (total, NULL)->number;
}

static void
check_links (GbTrace *trace, const GbOverview *overview)
{
  GPtrArray *lists[] = { overview->totals, overview->outstanding, overview->problems };

  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    for (guint k = 0; k < lists[i]->len; k++)
      {
        const GbOverviewEntry *entry = entry_at (lists[i], k);

        g_assert_cmpint (add_up (trace, entry->view, "size"), ==, entry->size);
        g_assert_cmpint (add_up (trace, entry->view, "count"), ==, entry->count);
      }
  for (guint i = 0; i < overview->peaks->len; i++)
    g_assert_cmpint (add_up (trace, entry_at (overview->peaks, i)->view, "at_peak"), ==,
                     entry_at (overview->peaks, i)->peak);
}

/* Over the process named @process, or over all of them if that is NULL. */
static GbOverviewEntry
replay (const GbModel *model, const char *process)
{
  GbOverviewEntry sums = { NULL };
  gint64 level = 0;

  for (guint i = 0; i < model->steps->len; i++)
    {
      gint32 step = g_array_index (model->steps, gint32, i);
      const GbModelBlock *block = gb_model_block (model, ABS (step) - 1);

      if (process != NULL && !g_str_equal (gb_model_name_process (block->process), process))
        continue;
      level += step > 0 ? block->size : -block->size;
      sums.peak = MAX (sums.peak, level);
      if (step < 0)
        continue;
      sums.count++;
      sums.size += block->size;
      sums.leaked += block->ended_by >= GB_ENDED_EXIT ? block->size : 0;
    }
  return sums;
}

static void
test_model (void)
{
  g_autofree char *path = gb_test_path ("model.goldbar");
  g_autoptr (GbModel) model = gb_model_new (path, 5000, 0);
  g_autoptr (GbOverview) overview = gb_overview_new (model->trace, NULL, NULL);
  gint64 count = 0;

  g_assert_cmpuint (overview->peaks->len, ==, 1);
  g_assert_cmpint (entry_at (overview->peaks, 0)->peak, ==, replay (model, NULL).peak);
  for (guint i = 0; i < overview->totals->len; i++)
    {
      const GbOverviewEntry *entry = entry_at (overview->totals, i);
      GbOverviewEntry wanted = replay (model, entry->process);

      g_assert_cmpint (entry->size, ==, wanted.size);
      g_assert_cmpint (entry->peak, ==, wanted.peak);
      g_assert_cmpint (entry->leaked, ==, wanted.leaked);
      count += entry->count;
    }
  g_assert_cmpint (count, ==, model->blocks->len);
  g_assert_cmpuint (overview->outstanding->len, ==, GB_OVERVIEW_MAX_STACKS);
  check_links (model->trace, overview);
}

static guint32
make_key (GbWriter *writer, guint32 allocator, const char *function)
{
  GbTraits traits = { .event = gb_writer_string (writer, "CustomAlloc"), .allocator = allocator };
  GbSymbol symbol = { function != NULL ? gb_writer_string (writer, function) : 0 };
  guint32 module = gb_writer_module (writer, &(GbModule){ .path = gb_writer_string (writer, "m") });
  guint32 stack =
      function != NULL
          ? gb_writer_stack (writer, 0, gb_writer_add_location (writer, module, 1, &symbol, 1))
          : 0;

  return gb_writer_key (writer, 1, 0, stack, gb_writer_traits (writer, &traits));
}

/* Names that mean something in a query, a block with no stack, and a double allocation. */
static void
test_awkward (void)
{
  g_autofree char *path = gb_test_path ("awkward.goldbar");
  g_autoptr (GbWriter) writer = gb_writer_new (path, NULL);
  guint32 allocator = gb_writer_allocator (writer, gb_writer_add_process (writer, 5, "a\"b"), 7);
  const char *functions[] = { "first", "drop<[u8; 4]>\"\\", NULL };
  g_autoptr (GbTrace) trace = NULL;
  g_autoptr (GbOverview) overview = NULL;
  g_autoptr (GPtrArray) sources = NULL;
  const GbEventSource *source;
  g_autoptr (GbView) events = gb_test_view ("events", "", "size");

  for (guint i = 0; i < G_N_ELEMENTS (functions); i++)
    {
      gb_writer_set_time (writer, 1001 + i);
      gb_writer_custom_alloc (writer, make_key (writer, allocator, functions[i]),
                              i < 2 ? 0x1000 : 0x2000, 100 + i, 0);
    }
  trace = gb_test_finish (writer, path);
  overview = gb_overview_new (trace, NULL, NULL);
  g_assert_cmpint (overview->n_problems, ==, 1);
  g_assert_cmpstr (entry_at (overview->problems, 0)->other_stack[0], ==, "m!first");
  g_assert_cmpuint (overview->outstanding->len, ==, 2);
  g_assert_null (entry_at (overview->outstanding, 0)->stack[0]);
  g_assert_cmpint (entry_at (overview->outstanding, 1)->size, ==, 101);
  check_links (trace, overview);

  sources = gb_overview_list_sources (trace);
  g_assert_cmpuint (sources->len, ==, 2);
  source = sources->pdata[1];
  g_assert_cmpstr (source->name, ==, "7");
  gb_view_add_filter (events, source->query);
  g_assert_cmpint (add_up (trace, events, "size"), ==, 303);
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/overview/model", test_model);
  g_test_add_func ("/overview/awkward", test_awkward);
  return g_test_run ();
}
