/* test-query.c: filters against the model, and the text that people type: queries and units. */
#include "analysis/view/gb-expr.h"
#include "base/gb-units.h"
#include "lib/gb-model.h"
#include "lib/gb-test.h"

static gboolean
has_frame (const GbModel *model, const GbModelBlock *block, const char *frame)
{
  return g_strv_contains (model->stacks->pdata[block->stack], frame);
}

/* Appends a random condition, and returns for each block whether it holds. */
static guint8 *
invent_condition (const GbModel *model, GString *text, guint depth)
{
  static const char *const simple[] = {
    "[Process]:=\"tool (11)\"",
    "[process]:<>game",
    "[size]:<=0.25KB",
    "[Type]:=aifi",
    "[stack]:=walk",
    "GFX.SO",
    "[end]:=null",
    "[end]:>30us",
    "[lifetime]:<0.000002",
    "[address]:>=0x1100",
    "[size]:<>0",
    "[stack]:=n/a",
    "[ended by]:~<over",
    "[Impacting Size]:>0",
    "[pid]:<12",
    "[size_class]:=\"17-32 B\"",
  };
  guint choice = g_test_rand_int_range (0, G_N_ELEMENTS (simple) * (depth < 4 ? 2 : 1));
  guint8 *holds = g_new (guint8, model->blocks->len);

  if (choice >= G_N_ELEMENTS (simple))
    {
      static const char *const joints[] = { " AND ", " or ", " ", " OR NOT " };
      g_autofree guint8 *left = invent_condition (model, g_string_append (text, "("), depth + 1);
      g_autofree guint8 *right =
          invent_condition (model, g_string_append (text, joints[choice % 4]), depth + 1);

      g_string_append (text, ")");
      for (guint i = 0; i < model->blocks->len; i++)
        holds[i] = choice % 2 == 0 ? left[i] && right[i] : left[i] || right[i] == (choice % 4 == 1);
      return holds;
    }

  g_string_append (text, simple[choice]);
  for (guint i = 0; i < model->blocks->len; i++)
    {
      const GbModelBlock *b = gb_model_block (model, i);
      gboolean ends = b->end != GB_MODEL_NEVER;
      gint64 end = ends ? gb_model_time (model, b->end) : 0;
      gboolean answers[G_N_ELEMENTS (simple)] = {
        b->process == 1,
        b->process != 0,
        b->size <= 256,
        b->end < model->whole_end,
        has_frame (model, b, "app!walk") || has_frame (model, b, "libc!walk"),
        has_frame (model, b, "gfx.so!say \"hi\"\\"),
        !ends,
        ends && end > 30000,
        ends && end - gb_model_time (model, b->start) < 2000,
        b->address >= 0x1100,
        b->size != 0,
        b->stack == 0,
        b->ended_by == GB_ENDED_OVERWRITTEN,
        b->end >= model->whole_end && b->size > 0,
        b->process < 2,
        b->size >= 17 && b->size <= 32,
      };

      holds[i] = answers[choice];
    }
  return holds;
}

static void
test_random_filters (void)
{
  g_autofree char *path = gb_test_path ("model.goldbar");
  g_autoptr (GbModel) model = gb_model_new (path, 1200, 0);

  for (guint round = 0; round < 300; round++)
    {
      g_autoptr (GbView) view = gb_test_view ("heap", "", "count");
      g_autoptr (GString) text = g_string_new (NULL);
      g_autofree guint8 *holds = invent_condition (model, text, round % 5);
      g_autoptr (GError) error = NULL;
      g_autoptr (GbResult) result = NULL;
      gint64 count = 0;

      for (guint i = 0; i < model->blocks->len; i++)
        count += holds[i];
      gb_view_add_filter (view, text->str);
      result = gb_result_new_total (model->trace, view, NULL, NULL, &error);
      g_assert_no_error (error);
      if (gb_result_next (result, NULL)->number != count)
        g_error ("%s should hold for %d blocks", text->str, (int) count);
    }
}

static void
test_mistakes_have_a_place (void)
{
  static const struct
  {
    const char *query;
    guint position;
  } cases[] = {
    { "[size]:>lots", 8 },
    { "é [colour]:=red", 2 },
    { "[size]:>1 AND", 13 },
    { "([size]:>1", 0 },
    { "[size]:>1)", 9 },
    { "[stack]:=\"main", 9 },
    { "[size] 4", 7 },
    { "[size]:~=4", 7 },
    { "size>4", 0 },
    { "[peak]:>1", 0 },
    { "[size", 0 },
    { "OR main", 0 },
    { "[start]:>1 [end]:<", 18 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      guint position = G_MAXUINT;

      g_assert_false (
          gb_expr_check (gb_table_find ("heap", NULL), cases[i].query, &position, &error));
      g_assert_error (error, GB_ERROR, GB_ERROR_USAGE);
      g_assert_cmpuint (position, ==, cases[i].position);
    }
}

static void
test_units (void)
{
  static const char *const not_sizes[] = { "",      "MB", "1,024",     "1.2.3",
                                           "4 KBB", "0x", "9999999TB", "1e3" };
  g_autofree char *automatic = gb_format_size (-1572864, NULL);
  g_autofree char *fixed = gb_format_size (126038016, "KB");
  gint64 number = 0;

  g_assert_cmpstr (automatic, ==, "-1.50 MB");
  g_assert_cmpstr (fixed, ==, "123,084.000");
  g_assert_true (gb_parse_size ("1.5 GiB", &number));
  g_assert_cmpint (number, ==, 1610612736);
  for (guint i = 0; i < G_N_ELEMENTS (not_sizes); i++)
    g_assert_false (gb_parse_size (not_sizes[i], &number));

  /* More digits than a double holds. */
  for (guint i = 0; i < 1000; i++)
    {
      gint64 time =
          ((gint64) g_test_rand_int () * (1 << 30) + g_test_rand_int_range (0, 1 << 30)) >> i % 60;
      g_autofree char *text = gb_format_time (time, GB_SECOND);

      g_assert_true (gb_parse_time (text, GB_SECOND, &number));
      g_assert_cmpint (number, ==, time);
    }
}

static void
test_view_survives_saving (void)
{
  g_autoptr (GbView) view =
      gb_test_view ("commit", "Process,Commit Stack", "Size (MB),lifetime:Average");
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autoptr (GbView) loaded = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *text = NULL;

  gb_view_add_filter (view, "[stack]:^\"a;b\\\\\"\n");
  gb_view_set_flip (view, GB_FLIP_NONE, NULL, TRUE);
  gb_view_set_unit (view, "size", "MB");
  view->range = (GbRange){ 5, G_MAXINT64 - 2 };
  view->sort = g_strdup ("-Impacting Size");
  g_assert_true (gb_view_normalize (view, NULL));
  g_assert_cmpstrv (view->columns, ((const char *[]){ "size", "lifetime:avg", NULL }));

  gb_view_save (view, file, "view");
  text = g_key_file_to_data (file, NULL, NULL);
  g_assert_true (g_key_file_load_from_data (file, text, -1, 0, NULL));
  loaded = gb_view_load (file, "view", &error);
  g_assert_no_error (error);
  g_assert_true (gb_view_equal (view, loaded));

  g_key_file_set_integer (file, "view", "Version", 2);
  g_assert_null (gb_view_load (file, "view", &error));
  g_assert_error (error, GB_ERROR, GB_ERROR_NEWER);
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/query/random-filters", test_random_filters);
  g_test_add_func ("/query/mistakes-have-a-place", test_mistakes_have_a_place);
  g_test_add_func ("/query/units", test_units);
  g_test_add_func ("/query/view-survives-saving", test_view_survives_saving);
  return g_test_run ();
}
