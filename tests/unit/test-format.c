/* test-format.c: the store's format can grow, and holds what a trace is known to miss. */
#include "base/containers/gb-containers.h"
#include "lib/gb-test.h"
#include "store/gb-store-private.h"
#include "store/gb-writer.h"

#define NEXT (GB_STORE_VERSION + 1)

static void
write_sample (const char *path)
{
  g_autoptr (GbWriter) writer = gb_writer_new (path, NULL);
  guint32 process = gb_writer_add_process (writer, 7, "game");
  GbGap heap = { GB_LAYER_BIT (GB_LAYER_HEAP), process, .effect = GB_GAP_TOO_LOW, .count = 2 };

  gb_writer_note_gap (writer, &heap, "Unseen");
  gb_writer_note_gap (writer, &heap, "Unseen");
  gb_writer_note_gap (writer, &(GbGap){ GB_LAYER_BIT (GB_LAYER_POOL), .whole_from = 40 }, "Late");
  gb_writer_note_gap (writer, &(GbGap){ 0 }, "Cut");
  g_assert_true (gb_writer_finish (writer, NULL));
}

/* The newest tables, with a field for a spare member in the middle of the warnings. */
static GbFormat
grow_format (void)
{
  static const GbStoredField added = { NEXT, "added", offsetof (GbWarning, reserved), 4,
                                       GB_STORED_NUMBER };
  static GbStoredField fields[16];
  static GbStoredTable tables[64];

  for (guint i = 0; gb_format_newest.tables[i].name != NULL; i++)
    {
      tables[i] = gb_format_newest.tables[i];
      if (!g_str_equal (tables[i].name, "warnings"))
        continue;
      for (guint j = 0; tables[i].fields[j].name != NULL; j++)
        fields[j + (j > 0)] = tables[i].fields[j];
      fields[1] = added;
      tables[i].fields = fields;
    }
  return (GbFormat){ tables, NEXT };
}

static GbCatalog *
read_catalog (const char *path, GbFormat *format)
{
  g_autoptr (sqlite3) db = NULL;
  g_autoptr (GArray) chunks = gb_array_new_numbered (sizeof (GbChunk));
  g_autoptr (GArray) extent = gb_array_new_numbered (sizeof (GbExtent));
  GbCatalog *catalog = gb_catalog_new ();

  g_assert_cmpint (sqlite3_open (path, &db), ==, SQLITE_OK);
  g_assert_true (gb_schema_check_identity (db, format, NULL));
  g_assert_true (gb_schema_read (db, format, &(GbContents){ *catalog, chunks, extent }, NULL));
  return catalog;
}

static void
assert_sample_warnings (const GbCatalog *catalog)
{
  g_auto (GStrv) warnings = gb_catalog_list_warnings (catalog);

  g_assert_cmpstrv (warnings, ((const char *[]){ "Unseen (4)", "Late", "Cut", NULL }));
}

static void
test_a_field_is_added (void)
{
  g_autofree char *old_path = gb_test_path ("old.goldbar");
  g_autofree char *new_path = gb_test_path ("new.goldbar");
  g_autoptr (GbCatalog) old = NULL;
  g_autoptr (GbCatalog) new = NULL;
  g_autoptr (GbStore) store = NULL;
  g_autoptr (sqlite3) db = NULL;
  g_autoptr (GError) error = NULL;
  GbFormat format = grow_format ();

  write_sample (old_path);
  old = read_catalog (old_path, &format);
  assert_sample_warnings (old);
  g_assert_false (gb_format_has_field (&format, "warnings", "added"));
  g_assert_true (gb_format_has_field (&format, "warnings", "count"));

  format = grow_format ();
  store = gb_store_open (old_path, NULL, NULL, NULL);
  g_array_index (store->catalog->warnings, GbWarning, 2).reserved = 99;
  db = gb_schema_create (new_path, &format, NULL);
  g_assert_true (gb_schema_finish (db, &format, &store->contents, NULL));
  new = read_catalog (new_path, &format);
  assert_sample_warnings (new);
  g_assert_true (gb_format_has_field (&format, "warnings", "added"));
  g_assert_cmpuint (g_array_index (new->warnings, GbWarning, 2).reserved, ==, 99);

  g_assert_null (gb_store_open (new_path, NULL, NULL, &error));
  g_assert_error (error, GB_ERROR, GB_ERROR_NEWER);
}

static void
test_gaps_are_stored (void)
{
  g_autofree char *path = gb_test_path ("gaps.goldbar");
  g_autoptr (GbStore) store = NULL;
  const GbCatalog *catalog;
  const GbGap *gap;

  write_sample (path);
  store = gb_store_open (path, NULL, NULL, NULL);
  catalog = gb_store_get_catalog (store);
  assert_sample_warnings (catalog);
  g_assert_true (gb_store_has_field (store, "gaps", "whole_from"));
  g_assert_cmpuint (catalog->gaps->len, ==, 4);

  gap = gb_catalog_gap (catalog, 1);
  g_assert_cmpstr (gb_catalog_string (catalog, gap->text), ==, "Unseen");
  g_assert_cmpuint (gb_catalog_process (catalog, gap->process)->pid, ==, 7);
  g_assert_cmpuint (gap->layers, ==, GB_LAYER_BIT (GB_LAYER_HEAP));
  g_assert_cmpuint (gap->effect, ==, GB_GAP_TOO_LOW);
  g_assert_cmpuint (gap->count, ==, 4);
  g_assert_cmpuint (gb_catalog_gap (catalog, 3)->layers, ==, GB_ALL_LAYERS);
  g_assert_cmpint (gb_catalog_get_whole_from (catalog, GB_ALL_LAYERS), ==, 40);
  g_assert_cmpint (gb_catalog_get_whole_from (catalog, GB_LAYER_BIT (GB_LAYER_HEAP)), ==, 0);
}

static void
test_every_layer_is_described (void)
{
  for (guint layer = 0; layer < GB_N_LAYERS; layer++)
    g_assert_true (gb_layers[layer].since >= 1 && gb_layers[layer].since <= GB_STORE_VERSION);
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/format/a-field-is-added", test_a_field_is_added);
  g_test_add_func ("/format/gaps-are-stored", test_gaps_are_stored);
  g_test_add_func ("/format/every-layer-is-described", test_every_layer_is_described);
  return g_test_run ();
}
