/* test-document.c: what a document keeps between openings, and its views as command lines. */
#include "lib/gb-test.h"

#include "document/options/gb-presets.h"
#include "document/options/gb-view-options.h"

static const char dump[] =
    "BeginHeader\n"
    "HeapAlloc, TimeStamp, Process Name ( PID), ThreadID, HeapHandle, Address, Size, Source\n"
    "Stack, TimeStamp, ThreadID, No., Address, Image!Function\n"
    "EndHeader\n"
    "HeapAlloc, 9000000, a.exe (1), 2, 0x10, 0x100, 0x40, LOWFRAG\n"
    "Stack, 9000000, 2, 1, 0x401000, a.exe!old\n";

static char *
write_trace (void)
{
  char *path = gb_test_path ("trace.txt");

  g_assert_true (g_file_set_contents (path, dump, -1, NULL));
  return path;
}

static GbDocument *
open_document (const char *path)
{
  g_autoptr (GError) error = NULL;
  GbDocument *document = gb_document_open (path, NULL, NULL, &error);

  g_assert_no_error (error);
  return document;
}

static void
assert_function (const char *path, const char *expected)
{
  g_autoptr (GbDocument) document = open_document (path);
  g_autoptr (GbTrace) trace = gb_document_dup_trace (document);
  g_autoptr (GArray) frames = gb_trace_list_frames (trace, 1);

  g_assert_cmpuint (frames->len, ==, 1);
  g_assert_cmpstr (g_array_index (frames, GbFrameInfo, 0).function, ==, expected);
}

static void
damage_cached (const char *suffix)
{
  g_autofree char *folder = g_build_filename (g_get_user_cache_dir (), "goldbar/traces", NULL);
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  g_autofree char *path = NULL;
  g_autofree char *bytes = NULL;
  const char *name;
  gsize length;

  while ((name = g_dir_read_name (dir)) != NULL && !g_str_has_suffix (name, suffix))
    continue;
  path = g_build_filename (folder, name, NULL);
  g_assert_true (g_file_get_contents (path, &bytes, &length, NULL));
  bytes[length - 2] ^= 1;
  g_assert_true (g_file_set_contents (path, bytes, (gssize) length, NULL));
}

static void
test_symbols_are_kept (void)
{
  g_autofree char *path = write_trace ();
  g_autofree char *saved = gb_test_path ("saved.goldbar");
  g_autoptr (GbDocument) document = open_document (path);
  g_autoptr (GbTrace) trace = gb_document_dup_trace (document);
  g_autoptr (GArray) symbols = g_array_new (FALSE, FALSE, sizeof (GbLateSymbol));
  GbLateSymbol late = { 1,
                        { gb_strings_intern (gb_trace_get_catalog (trace)->strings, "new", -1) } };

  g_array_append_val (symbols, late);
  gb_document_set_symbols (document, symbols);
  assert_function (path, "new");
  g_assert_true (gb_document_save (document, saved, NULL, NULL));
  g_assert_false (gb_document_save (document, path, NULL, NULL));

  damage_cached (".symbols");
  assert_function (path, "old");
  assert_function (saved, "new");

  gb_document_set_symbols (document, symbols);
  gb_document_set_symbols (document, NULL);
  assert_function (path, "old");
}

static int
load_tab (const char *path)
{
  g_autoptr (GbDocument) document = open_document (path);
  g_autoptr (GKeyFile) state = gb_document_load_state (document);

  return g_key_file_get_integer (state, "Window", "Tab", NULL);
}

static void
test_state_is_kept (void)
{
  g_autofree char *path = write_trace ();
  g_autoptr (GbDocument) document = open_document (path);
  g_autoptr (GKeyFile) state = gb_document_load_state (document);

  g_key_file_set_integer (state, "Window", "Tab", 3);
  gb_document_save_state (document, state);
  g_assert_cmpint (load_tab (path), ==, 3);
  damage_cached (".state");
  g_assert_cmpint (load_tab (path), ==, 0);

  gb_document_save_state (document, state);
  g_free (write_trace ());
  g_assert_cmpint (load_tab (path), ==, 0);
}

static void
test_cancel (void)
{
  g_autofree char *path = write_trace ();
  g_autofree char *saved = gb_test_path ("saved.goldbar");
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;

  g_cancellable_cancel (cancellable);
  g_assert_null (gb_document_open (path, NULL, cancellable, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_assert_false (gb_test_convert (path, saved, NULL, cancellable, NULL));
  g_assert_false (g_file_test (saved, G_FILE_TEST_EXISTS));
  assert_function (path, "old");
}

/* The words that a real shell makes of @line. */
static GStrv
split_by_shell (const char *line)
{
  g_autofree char *script = g_strconcat ("printf '%s\\001' ", line, NULL);
  g_autofree char *out = NULL;

  g_assert_true (g_spawn_sync (NULL, (char *[]){ "/bin/sh", "-c", script, NULL }, NULL, 0, NULL,
                               NULL, &out, NULL, NULL, NULL));
  out[strlen (out) - 1] = '\0';
  return g_strsplit (out, "\001", -1);
}

static void
assert_round_trip (GbTrace *trace, GbView *view)
{
  g_autofree char *line = gb_view_options_format_command (NULL, view, trace, "-a $b", NULL, NULL);
  g_auto (GStrv) words = split_by_shell (line);
  g_auto (GbViewOptions) options = { 0 };
  g_autofree GOptionEntry *entries = gb_view_options_list_entries (&options, TRUE);
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (GbView) read = NULL;

  g_option_context_add_main_entries (context, entries, NULL);
  g_assert_true (g_option_context_parse_strv (context, &words, NULL));
  g_assert_cmpstrv (words,
                    ((const char *[]){ "goldbar", "table", "./-a $b", view->table->id, NULL }));
  read = gb_view_options_build (&options, trace, view->table, NULL, &error);
  g_assert_no_error (error);

  /* A table has no use for these. */
  read->name = g_strdup (view->name);
  read->chart = view->chart;
  read->budget = view->budget;
  g_assert_true (gb_view_equal (read, view));
}

static void
test_copy_as_command (void)
{
  g_autofree char *path = write_trace ();
  g_autoptr (GbDocument) document = open_document (path);
  g_autoptr (GbTrace) trace = gb_document_dup_trace (document);
  g_autoptr (GbView) view = gb_presets_find (gb_table_find ("heap", NULL), NULL, NULL);

  for (const GbTable *const *table = gb_table_list (); *table != NULL; table++)
    {
      g_autoptr (GPtrArray) presets = gb_presets_list (*table, NULL);

      for (guint i = 0; i < presets->len; i++)
        assert_round_trip (trace, presets->pdata[i]);
    }
  gb_view_set_flip (view, GB_FLIP_CALLERS, "a.exe!it's `echo` $(echo) \"*\" ~\\", TRUE);
  gb_view_add_filter (view, "[stack]:~=\"x; echo\"");
  gb_view_set_unit (view, "size", "KB");
  view->range = (GbRange){ 1, 2000000001 };
  view->limit = 7;
  assert_round_trip (trace, view);
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/document/symbols-are-kept", test_symbols_are_kept);
  g_test_add_func ("/document/state-is-kept", test_state_is_kept);
  g_test_add_func ("/document/cancel", test_cancel);
  g_test_add_func ("/document/copy-as-command", test_copy_as_command);
  return g_test_run ();
}
