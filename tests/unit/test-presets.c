/* test-presets.c: built-in presets, and the user's files. */
#include "lib/gb-test.h"

#include "document/options/gb-presets.h"

#define HEAP gb_table_find ("heap", NULL)

static char *
install_users_file (const char *text)
{
  g_autofree char *folder = g_build_filename (g_get_user_config_dir (), "goldbar/presets", NULL);
  char *path = g_build_filename (folder, "heap.ini", NULL);

  g_assert_no_errno (g_mkdir_with_parents (folder, 0700));
  g_assert_true (g_file_set_contents (path, text, -1, NULL));
  return path;
}

static GbView *
copy_default (const char *name)
{
  GbView *view = gb_presets_find (HEAP, NULL, NULL);

  g_free (view->name);
  view->name = g_strdup (name);
  return view;
}

/* A broken built-in preset logs a warning, which fails the test. */
static void
test_built_in (void)
{
  g_autoptr (GbView) title =
      gb_presets_find (gb_table_find ("commit", NULL), "title and legacy memory", NULL);

  for (const GbTable *const *table = gb_table_list (); *table != NULL; table++)
    {
      g_autoptr (GbView) view = gb_presets_find (*table, NULL, NULL);

      g_assert_nonnull (view);
      g_assert_true (view->table == *table);
      g_assert_false (g_strv_contains ((const char **) view->columns, "peak"));
    }
  g_assert_cmpstr (title->table->id, ==, "title-memory");
  g_assert_cmpint (title->budget, ==, G_GINT64_CONSTANT (5) << 30);
}

static void
test_save_and_delete (void)
{
  static const char *const names[] = { "Mine", "[a];b=c\n# %41 größe ", "Mine" };
  g_autoptr (GPtrArray) before = gb_presets_list (HEAP, NULL);
  g_autoptr (GPtrArray) after = NULL;
  g_autoptr (GbView) mine = copy_default ("MINE");

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autoptr (GbView) view = copy_default (names[i]);
      g_autoptr (GbView) found = NULL;

      gb_view_add_filter (view, "[stack]:~=\"a;b\\\\c\"");
      view->limit = i + 1;
      view->range = (GbRange){ 1, 2 };
      g_assert_false (i < 2 && gb_presets_is_users (view));
      g_assert_true (gb_presets_save (view, NULL));
      g_assert_true (gb_presets_is_users (view));
      found = gb_presets_find (HEAP, names[i], NULL);
      view->range = GB_RANGE_WHOLE;
      g_assert_nonnull (found);
      g_assert_true (gb_view_equal (found, view));
    }
  g_assert_true (gb_presets_delete (mine, NULL));
  after = gb_presets_list (HEAP, NULL);
  g_assert_cmpuint (after->len, ==, before->len + 1);
}

static void
test_built_in_is_fixed (void)
{
  g_autoptr (GbView) view = gb_presets_find (HEAP, NULL, NULL);

  g_assert_false (gb_presets_is_users (view));
  g_assert_false (gb_presets_save (view, NULL));
  g_assert_false (gb_presets_delete (view, NULL));
}

static void
test_version_1 (void)
{
  const char *fixture = g_test_get_filename (G_TEST_DIST, "fixtures/cli/presets-v1.ini", NULL);
  g_autofree char *text = NULL;
  g_autoptr (GbView) view = NULL;

  g_assert_true (g_file_get_contents (fixture, &text, NULL, NULL));
  g_free (install_users_file (text));
  view = gb_presets_find (HEAP, "Big Blocks", NULL);
  g_assert_nonnull (view);
  g_assert_cmpstrv (view->group, ((const char *[]){ "module", "stack", NULL }));
  g_assert_cmpstrv (view->filters, ((const char *[]){ "[size]:>=1MB", NULL }));
  g_assert_cmpstr (gb_view_get_unit (view, "size"), ==, "MB");
  g_assert_cmpint (view->chart, ==, GB_CHART_STACKED);
}

static void
test_typed_by_hand (void)
{
  static const char *const texts[] = {
    "[Big] \nTable=heap \nFilters=[size]:>9; \nSort=-size\t\n",
    "[Big]\rfilters=[size]:>9\rSORT=-size\r",
  };
  g_autoptr (GError) error = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++)
    {
      g_autoptr (GbView) view = NULL;

      g_free (install_users_file (texts[i]));
      view = gb_presets_find (HEAP, "Big", &error);
      g_assert_no_error (error);
      g_assert_cmpstrv (view->filters, ((const char *[]){ "[size]:>9", NULL }));
      g_assert_cmpstr (view->sort, ==, "-size");
    }
  g_free (install_users_file ("[Big]\nTable=heap\nFilter=[size]:>9\n"));
  g_assert_null (gb_presets_find (HEAP, "Big", &error));
  g_assert_nonnull (strstr (error->message, "“Filter”"));
}

static void
test_renamed_by_hand (void)
{
  g_autoptr (GbView) old = copy_default ("Old");
  g_autoptr (GbView) renamed = copy_default ("New");
  g_autoptr (GbView) kept = NULL, saved = NULL;

  g_free (install_users_file ("[Old]\nName=New\nColumns=size\nLimit=7\n"));
  g_assert_true (gb_presets_save (old, NULL));
  kept = gb_presets_find (HEAP, "New", NULL);
  g_assert_true (kept != NULL && kept->limit == 7);

  g_free (install_users_file ("[Old]\nname=New\nColumns=size\nLimit=7\n"));
  renamed->limit = 8;
  g_assert_true (gb_presets_save (renamed, NULL));
  saved = gb_presets_find (HEAP, "New", NULL);
  g_assert_true (saved != NULL && saved->limit == 8);
  g_assert_true (gb_presets_delete (renamed, NULL));
  g_assert_false (gb_presets_is_users (renamed));
}

static void
test_unreadable_file_is_kept (void)
{
  static const char *const cases[][2] = {
    { "[Goldbar Presets]\nVersion=2\n", "newer" },
    { "no group\n[A]\n", "line 1:" },
    { "[A]\r\nTable=heap\r\n\r\n[B\r\nTable=heap\r\n", "line 4:" },
    { "[A]\nTable=heap\nColumns", "line 3:" },
  };
  g_autoptr (GbView) view = copy_default ("Mine");

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = install_users_file (cases[i][0]);
      g_autoptr (GPtrArray) warnings = g_ptr_array_new_with_free_func (g_free);
      g_autofree char *text = NULL;

      g_ptr_array_unref (gb_presets_list (HEAP, warnings));
      g_assert_cmpuint (warnings->len, ==, 1);
      g_assert_nonnull (strstr (warnings->pdata[0], cases[i][1]));
      g_assert_false (gb_presets_save (view, NULL));
      g_assert_true (g_file_get_contents (path, &text, NULL, NULL));
      g_assert_cmpstr (text, ==, cases[i][0]);
    }
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/presets/built-in", test_built_in);
  g_test_add_func ("/presets/save-and-delete", test_save_and_delete);
  g_test_add_func ("/presets/built-in-is-fixed", test_built_in_is_fixed);
  g_test_add_func ("/presets/version-1", test_version_1);
  g_test_add_func ("/presets/typed-by-hand", test_typed_by_hand);
  g_test_add_func ("/presets/renamed-by-hand", test_renamed_by_hand);
  g_test_add_func ("/presets/unreadable-file-is-kept", test_unreadable_file_is_kept);
  return g_test_run ();
}
