/* test-output.c: files that appear whole or not at all. */
#include "lib/gb-test.h"

#include "base/io/gb-output.h"

#include <glib/gstdio.h>
#include <unistd.h>

static void
assert_holds (const char *path, const char *expected)
{
  g_autofree char *text = NULL;

  g_file_get_contents (path, &text, NULL, NULL);
  g_assert_cmpstr (text, ==, expected);
}

static GbOutput *
write_text (const char *path, const char *text)
{
  GbOutput *output = gb_output_new (path, NULL, NULL);

  g_assert_nonnull (output);
  fputs (text, gb_output_get_stream (output));
  fflush (gb_output_get_stream (output));
  return output;
}

static void
test_commit_or_nothing (void)
{
  g_autofree char *path = gb_test_path ("file");
  g_autoptr (GbOutput) kept = write_text (path, "kept");
  GbOutput *dropped = write_text (path, "dropped");
  g_autofree char *temporary = g_strdup (gb_output_get_temporary_path (dropped));

  /* The second output has not taken the first one's file for a leftover. */
  assert_holds (path, NULL);
  g_assert_true (gb_output_commit (kept, NULL));
  assert_holds (temporary, "dropped");
  gb_output_free (dropped);
  assert_holds (temporary, NULL);
  assert_holds (path, "kept");
}

static void
test_keeps_link_and_mode (void)
{
  g_autofree char *path = gb_test_path ("file");
  g_autofree char *link = gb_test_path ("link");
  g_autoptr (GbOutput) output = NULL;
  GStatBuf file;

  g_assert_true (g_file_set_contents (path, "old", -1, NULL));
  g_assert_no_errno (g_chmod (path, 0640));
  g_assert_no_errno (symlink ("file", link));
  output = write_text (link, "new");
  g_assert_true (gb_output_commit (output, NULL));
  assert_holds (path, "new");
  g_assert_true (g_file_test (link, G_FILE_TEST_IS_SYMLINK));
  g_assert_no_errno (g_stat (path, &file));
  g_assert_cmpint (file.st_mode & 0777, ==, 0640);
}

static void
test_refusals (void)
{
  g_autofree char *folder = gb_test_path (".");
  g_autofree char *missing = gb_test_path ("missing/");
  const char *paths[] = { folder, missing, "" };

  for (guint i = 0; i < G_N_ELEMENTS (paths); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (gb_output_new (paths[i], NULL, &error));
      g_assert_nonnull (error);
    }
}

static void
test_full_device (void)
{
  g_autoptr (GbOutput) output = write_text ("/dev/full", "text");
  g_autoptr (GError) error = NULL;

  g_assert_false (gb_output_commit (output, &error));
  g_assert_error (error, G_FILE_ERROR, G_FILE_ERROR_NOSPC);
}

static void
test_direct (void)
{
  g_autofree char *path = gb_test_path ("direct");

  g_assert_true (gb_output_is_direct ("-"));
  g_assert_true (gb_output_is_direct ("/dev/null"));
  g_assert_false (gb_output_is_direct (path));
  g_assert_false (gb_output_is_direct ("."));
  g_assert_true (g_file_set_contents (path, "", 0, NULL));
  g_assert_false (gb_output_is_direct (path));
  /* Even when it is redirected to a file. */
  g_assert_true (gb_output_is_direct ("/dev/stdout"));
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/output/commit-or-nothing", test_commit_or_nothing);
  g_test_add_func ("/output/keeps-link-and-mode", test_keeps_link_and_mode);
  g_test_add_func ("/output/refusals", test_refusals);
  g_test_add_func ("/output/full-device", test_full_device);
  g_test_add_func ("/output/direct", test_direct);
  return g_test_run ();
}
