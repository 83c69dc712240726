/* test-draw.c: axes, and what a plot keeps of a series. */
#include "base/gb-units.h"
#include "draw/gb-axis.h"
#include "draw/gb-plot.h"

#define N_BINS 3000
#define N_LINES 3

/* Three lines whose levels change once in each bin, so that sums can be checked directly. */
typedef struct
{
  gint64 levels[N_LINES + 1][N_BINS];
  GbLine lines[N_LINES];
  GbSeries series;
} Sample;

static Sample *
sample_new (GRand *random, GbShape shape)
{
  static char *const names[] = { "a", "b", "c" };
  Sample *self = g_new0 (Sample, 1);
  gint64 *total = self->levels[N_LINES];

  for (guint i = 0; i < N_LINES; i++)
    {
      gint64 *levels = self->levels[i];

      for (guint bin = 0; bin < N_BINS; bin++)
        total[bin] += levels[bin] = g_rand_int_range (random, 0, 1000);
      self->lines[i] = (GbLine){ names[i], names[i], levels, levels, levels };
    }
  self->series = (GbSeries){ .shape = shape,
                             .type = GB_TYPE_BYTES,
                             .origin = 700,
                             .step = 7,
                             .n_bins = N_BINS,
                             .n_lines = N_LINES,
                             .lines = self->lines,
                             .total = { NULL, NULL, total, total, total },
                             .is_additive = TRUE };
  return self;
}

static GbRange
get_bins (guint first, guint end)
{
  return (GbRange){ 700 + 7 * (gint64) first, 700 + 7 * (gint64) end };
}

static void
test_highest_level_survives (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint round = 0; round < 200; round++)
    {
      g_autofree Sample *sample = sample_new (random, GB_SHAPE_BLOCKS);
      guint first = g_rand_int_range (random, 0, N_BINS);
      guint end = g_rand_int_range (random, first, N_BINS) + 1, highest = first;
      double width = g_rand_int_range (random, 1, 2000);
      gboolean stacked = round % 2;
      g_autoptr (GArray) legend = gb_legend_list (&sample->series, stacked, NULL, NULL);
      g_autoptr (GbPlot) plot =
          gb_plot_new (&sample->series, legend, stacked, get_bins (first, end), width);
      gint64 time;

      for (guint bin = first; bin < end; bin++)
        if (sample->levels[N_LINES][bin] > sample->levels[N_LINES][highest])
          highest = bin;
      time = get_bins (highest, highest).from;
      g_assert_cmpint (plot->peak, ==, sample->levels[N_LINES][highest]);
      g_assert_cmpint (plot->peak_column, ==, (time - plot->origin) / plot->step);
      g_assert_cmpfloat (plot->n_columns, <=, width + 2);
    }
}

static void
test_counts_add_up (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);

  for (guint round = 0; round < 100; round++)
    {
      g_autofree Sample *sample = sample_new (random, GB_SHAPE_EVENTS);
      guint first = g_rand_int_range (random, 0, N_BINS);
      guint end = g_rand_int_range (random, first, N_BINS) + 1;
      g_autoptr (GArray) legend =
          gb_legend_list (&sample->series, FALSE, (const char *[]){ "b", NULL }, NULL);
      g_autoptr (GbPlot) plot = gb_plot_new (&sample->series, legend, FALSE, get_bins (first, end),
                                             g_rand_int_range (random, 1, 2000));
      gint64 expected = 0, drawn = 0;

      for (guint bin = first; bin < end; bin++)
        expected += sample->levels[0][bin] + sample->levels[2][bin];
      for (guint column = 0; column < plot->n_columns; column++)
        drawn += plot->tops[column];
      g_assert_cmpint (drawn, ==, expected);
    }
}

static void
test_partial_views (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (3);
  g_autofree Sample *sample = sample_new (random, GB_SHAPE_BLOCKS);
  g_autoptr (GArray) legend =
      gb_legend_list (&sample->series, TRUE, (const char *[]){ "a", NULL }, NULL);
  g_autoptr (GbPlot) some = gb_plot_new (&sample->series, legend, TRUE, get_bins (0, N_BINS), 100);
  g_autoptr (GbPlot) before = gb_plot_new (&sample->series, legend, TRUE, (GbRange){ 0, 700 }, 100);
  g_autoptr (GbPlot) after =
      gb_plot_new (&sample->series, legend, TRUE, get_bins (N_BINS, 2 * N_BINS), 100);

  /* With a line hidden, the top of the stack is not the table's peak. */
  g_assert_cmpint (some->n_lines, ==, 2);
  g_assert_cmpint (some->peak, ==, 0);
  g_assert_cmpint (before->n_columns, ==, 0);
  g_assert_cmpint (after->n_columns, ==, 0);
}

static int
get_slot (const GArray *legend, guint index)
{
  return g_array_index (legend, GbLegendEntry, index).slot;
}

static void
test_colors_follow_names (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (4);
  g_autofree Sample *sample = sample_new (random, GB_SHAPE_BLOCKS);
  g_autoptr (GbColorBook) book = gb_color_book_new ();
  g_autoptr (GArray) first = gb_legend_list (&sample->series, TRUE, NULL, book);

  sample->lines[2].name = "a";
  for (guint i = 0; i < 3 * GB_N_SERIES_COLORS; i++)
    {
      g_autofree char *name = g_strdup_printf ("new %u", i);
      g_autoptr (GArray) later = NULL;

      sample->lines[0].name = name;
      later = gb_legend_list (&sample->series, TRUE, NULL, book);
      g_assert_cmpint (get_slot (later, 2), ==, get_slot (first, 0));
      g_assert_cmpint (get_slot (later, 1), ==, get_slot (first, 1));
      g_assert_cmpint (get_slot (later, 0), !=, get_slot (later, 1));
      g_assert_cmpint (get_slot (later, 0), !=, get_slot (later, 2));
    }
}

static void
assert_text (char *text, const char *expected)
{
  g_assert_cmpstr (text, ==, expected);
  g_free (text);
}

static void
test_labels (void)
{
  assert_text (gb_axis_format_tick (3 << 19, 2 << 20, GB_TYPE_BYTES), "1.5 MB");
  assert_text (gb_axis_format_tick (200, 900, GB_TYPE_BYTES), "200 B");
  assert_text (gb_axis_format_tick (20000, 90000, GB_TYPE_COUNT), "20,000");
  assert_text (gb_axis_format_tick (2500000, 9000000, GB_TYPE_COUNT), "2.5 M");
  assert_text (gb_axis_format_time (1250000000, 2 * GB_SECOND, GB_SECOND, "s"), "1.25 s");
  assert_text (gb_axis_format_time (1500, 9000, GB_SECOND, "s"), "1.5 µs");
  assert_text (gb_axis_format_time (1500, 9000, 1, "i"), "1,500 instr.");
  assert_text (gb_axis_format_time_tick (1500, 9000, 1, "i"), "1,500 instr.");
  assert_text (gb_axis_format_time_tick (1500000000, 9000000000, 1, "i"), "1.5 G instr.");
  assert_text (gb_axis_format_time_tick (1500000001, 1500000009, 1, "i"), "1.500000001 G instr.");
  assert_text (gb_axis_format_time_tick (G_MAXINT64, G_MAXINT64, 1, "i"),
               "9.223372036854775807 E instr.");
  assert_text (gb_axis_format_time_tick (GB_SECOND, 2 * GB_SECOND, GB_SECOND, "s"), "1 s");
}

/* Each label, read back, is the value of its tick. */
static void
test_ticks_are_exact (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (5);

  for (guint round = 0; round < 3000; round++)
    {
      gint64 top = (gint64) g_rand_int_range (random, 1, 4096) << g_rand_int_range (random, 0, 37);
      guint max_steps = g_rand_int_range (random, 2, 60);
      gint64 step = gb_axis_choose_step (top, max_steps, GB_TYPE_BYTES);

      g_assert_cmpint (top / step, <=, max_steps);
      g_assert_cmpint (step, <=, 3 * (top / max_steps + 1));
      for (gint64 value = 0; value <= top; value += step)
        {
          g_autofree char *label = gb_axis_format_tick (value, top, GB_TYPE_BYTES);
          gint64 read = -1;

          g_assert_true (gb_parse_size (label, &read));
          g_assert_cmpint (read, ==, value);
        }
    }
  g_assert_cmpint (gb_axis_choose_step (G_MAXINT64, 1, GB_TYPE_TIME), >, 0);
}

static void
test_moves_stay_inside (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (6);
  const gint64 ends[] = { 1, 10, GB_SECOND, G_MAXINT64 - 1 };
  GbRange range = gb_axis_move ((GbRange){ 0, 1000 }, 0.5, 200, 0, 1000);

  g_assert_cmpint (range.from, ==, 100);
  g_assert_cmpint (range.to, ==, 600);
  g_assert_cmpint (gb_axis_move ((GbRange){ 0, 1 }, 1.3, 0, 0, 1000).to, ==, 2);
  for (guint i = 0; i < G_N_ELEMENTS (ends); i++)
    {
      range = (GbRange){ 0, ends[i] };
      for (guint step = 0; step < 1000; step++)
        {
          range = gb_axis_move (range, g_rand_double_range (random, 0.2, 2.2), range.from,
                                g_rand_double_range (random, -2, 2), ends[i]);
          g_assert_cmpint (range.from, >=, 0);
          g_assert_cmpint (range.from, <, range.to);
          g_assert_cmpint (range.to, <=, ends[i]);
        }
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/plot/highest-level-survives", test_highest_level_survives);
  g_test_add_func ("/plot/counts-add-up", test_counts_add_up);
  g_test_add_func ("/plot/partial-views", test_partial_views);
  g_test_add_func ("/plot/colors-follow-names", test_colors_follow_names);
  g_test_add_func ("/axis/labels", test_labels);
  g_test_add_func ("/axis/ticks-are-exact", test_ticks_are_exact);
  g_test_add_func ("/axis/moves-stay-inside", test_moves_stay_inside);
  return g_test_run ();
}
