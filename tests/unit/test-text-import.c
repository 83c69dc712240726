/* test-text-import.c: the text importers, given every prefix of a file and damaged copies. */
#include "import/gb-digits.h"
#include "import/gb-importer.h"
#include "lib/gb-test.h"
#include "store/gb-store.h"

#include <glib/gstdio.h>

/* Either a sound store or an error of ours must come of it. */
static gboolean
import (const char *data, gsize size)
{
  g_autofree char *path = gb_test_path ("store");
  g_autoptr (GBytes) bytes = g_bytes_new (data, size);
  g_autoptr (GbInput) input = gb_input_new_for_bytes (bytes);
  g_autoptr (GError) error = NULL;
  g_autoptr (GbWriter) writer = gb_writer_new (path, NULL);
  g_autoptr (GbStore) store = NULL;
  gboolean ok = gb_import (input, writer, &error);

  if (ok && gb_writer_finish (writer, &error)
      && (store = gb_store_open (path, NULL, NULL, &error)) != NULL)
    gb_store_verify (store, NULL, &error);
  if (ok)
    g_assert_no_error (error);
  else
    g_assert_true (error != NULL && error->domain == GB_ERROR);
  g_unlink (path);
  return ok;
}

static char *
load (const char *name, gsize *size)
{
  g_autofree char *path = g_test_build_filename (G_TEST_DIST, "fixtures", "text", name, NULL);
  char *data;

  g_assert_true (g_file_get_contents (path, &data, size, NULL));
  return data;
}

static void
test_cut (gconstpointer name)
{
  gsize size;
  g_autofree char *data = load (name, &size);

  for (gsize length = 0; length < size; length += 1 + size / GB_ROUNDS (400))
    g_assert_true (import (data, length) || length < size / 2);
}

static void
test_damaged (gconstpointer name)
{
  static const char alphabet[] = "\n\n,,  ()\"!-019fx\xff";
  gsize size;
  g_autofree char *data = load (name, &size);
  guint n_opened = 0;

  for (int round = 0; round < GB_ROUNDS (300); round++)
    {
      g_autofree char *copy = g_memdup2 (data, size);

      for (int i = 0; i <= round % 12; i++)
        copy[g_test_rand_int_range (0, size)] =
            alphabet[g_test_rand_int_range (0, sizeof alphabet)];
      n_opened += import (copy, size);
    }
  g_assert_cmpuint (n_opened, >, GB_ROUNDS (200));
}

static void
test_short_hex (void)
{
  for (guint round = 0; round < 200000; round++)
    {
      char text[9] = "";
      guint32 value;
      guint n;

      for (guint i = 0; i < 8; i++)
        text[i] = g_test_rand_int_range (0, 6) ? "0123456789abcdef"[g_test_rand_int_range (0, 16)]
                                               : (char) g_test_rand_int_range (0, 256);
      n = gb_scan_short_hex (text, &value);
      g_assert_cmpuint (n, ==, strspn (text, "0123456789abcdef"));
      text[n] = '\0';
      g_assert_cmpuint (value, ==, g_ascii_strtoull (text, NULL, 16));
    }
}

int
main (int argc, char **argv)
{
  static const char *const names[] = { "game.xperf.txt", "app.heaptrack", "app.massif" };

  gb_test_init (&argc, &argv);
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autofree char *cut = g_strconcat ("/text-import/cut/", names[i], NULL);
      g_autofree char *damaged = g_strconcat ("/text-import/damaged/", names[i], NULL);

      g_test_add_data_func (cut, names[i], test_cut);
      g_test_add_data_func (damaged, names[i], test_damaged);
    }
  g_test_add_func ("/text-import/short-hex", test_short_hex);
  return g_test_run ();
}
