/* gb-fuzz-store.c: stores and chunks made to mislead.  Their checksums are right, so that the
 * checks behind the checksums are reached. */
#include "fuzz/gb-fuzz.h"

#include "store/gb-reader-private.h"

#include <xxhash.h>

#define BLOB_ID 7

/* The input of the store target is a byte that picks an example, and then these. */
typedef struct
{
  guint8 place; /* an array of the catalog, or else a blob */
  guint8 how;
  guint8 record;
  guint8 word;
  guint8 value[8];
} Edit;

#define AT(member) offsetof (GbContents, member)
static const gsize arrays[] = {
  AT (extent),
  AT (chunks),
  AT (catalog.processes),
  AT (catalog.threads),
  AT (catalog.modules),
  AT (catalog.symbols),
  AT (catalog.allocators),
  AT (catalog.locations),
  AT (catalog.traits),
  AT (catalog.warnings),
  AT (catalog.properties),
  AT (catalog.marks),
  AT (catalog.gaps),
  AT (catalog.samplings),
  AT (catalog.profiles),
  AT (catalog.labels),
};

/* What is decoded must come back the same through the encoder. */
void
gb_fuzz_chunk (GBytes *bytes)
{
  g_autoptr (GbCodec) codec = gb_codec_new ();
  g_autoptr (GByteArray) blob = g_byte_array_new ();
  g_autofree guint64 *values = NULL;
  g_autofree guint64 *again = NULL;
  gsize size, n;
  const guint8 *data = g_bytes_get_data (bytes, &size);
  guint64 sum = GUINT64_TO_LE (XXH3_64bits_withSeed (data, size, BLOB_ID));

  if (size < 4)
    return;
  n = MAX (1, data[0] | data[1] << 8);
  values = g_new (guint64, n);
  g_byte_array_append (g_byte_array_append (blob, (const guint8 *) &sum, sizeof sum), data, size);
  g_assert_true (gb_codec_check (BLOB_ID, blob));
  if (!gb_codec_decode (codec, BLOB_ID, blob, values, n))
    return;
  again = g_memdup2 (values, n * sizeof *values);
  g_assert_true (
      gb_codec_decode (codec, 1, gb_codec_encode (codec, 1, again, n, size % 2), again, n));
  g_assert_cmpmem (values, n * sizeof *values, again, n * sizeof *values);
}

static guint64
apply (const Edit *edit, guint64 old)
{
  guint64 value;

  memcpy (&value, edit->value, sizeof value);
  switch (edit->how % 4)
    {
    case 0:
      return old + (gint8) edit->value[0];
    case 1:
      return edit->value[0];
    case 2:
      return ((guint64) 1 << edit->value[0] % 64) - edit->value[1] % 2;
    default:
      return value;
    }
}

/* Half of the places stand for blobs. */
static void
edit_array (GArray *records, guint place, const Edit *edits, gsize n_edits)
{
  guint n_words = g_array_get_element_size (records) / sizeof (guint32);

  for (const Edit *edit = edits; edit < edits + n_edits && records->len > 1; edit++)
    if (edit->place % (2 * G_N_ELEMENTS (arrays)) == place)
      {
        guint32 *word = (guint32 *) records->data
                        + (gsize) (1 + edit->record % (records->len - 1)) * n_words
                        + edit->word % n_words;

        *word = apply (edit, *word);
      }
}

/* With bit 2 of `how` the change goes to the whole column, and with bit 3 the next value takes its
 * opposite, which keeps the sum. */
static void
edit_column (guint64 *values, gsize n, guint64 id, const Edit *edits, gsize n_edits)
{
  for (const Edit *edit = edits; edit < edits + n_edits; edit++)
    if (edit->place % (2 * G_N_ELEMENTS (arrays)) >= G_N_ELEMENTS (arrays)
        && edit->record == id % 256)
      {
        gsize i = edit->word % n;
        guint64 old = values[i];

        values[i] = apply (edit, old);
        if (edit->how & 8)
          values[(i + 1) % n] -= values[i] - old;
        for (gsize j = 0; edit->how & 4 && j < n; j++)
          values[j] = values[i];
      }
}

static void
copy_blobs (GbStore *base, sqlite3 *db, const Edit *edits, gsize n_edits)
{
  g_autoptr (GbCodec) codec = gb_codec_new ();
  g_autoptr (GByteArray) blob = g_byte_array_new ();

  for (guint i = 1; i < base->contents.chunks->len; i++)
    {
      const GbChunk *chunk = &g_array_index (base->contents.chunks, GbChunk, i);
      g_autofree guint64 *values = g_new (guint64, chunk->n_rows);

      for (guint64 id = chunk->first_blob;
           id < chunk->first_blob + gb_chunk_count_columns (chunk->kind); id++)
        {
          gboolean touched = FALSE;

          for (gsize j = 0; j < n_edits; j++)
            touched |= edits[j].record == id % 256;
          g_assert_true (gb_blobs_read (base->blobs, id, blob, NULL));
          if (touched)
            {
              g_assert_true (gb_codec_decode (codec, id, blob, values, chunk->n_rows));
              edit_column (values, chunk->n_rows, id, edits, n_edits);
            }
          g_assert_true (gb_schema_write_blob (
              db, id, touched ? gb_codec_encode (codec, id, values, chunk->n_rows, FALSE) : blob,
              NULL));
        }
    }
}

/* The schema's writer looks strings up, so it is given only ids that exist. */
static void
keep_strings_sound (GArray *records, gssize array, guint n_strings)
{
  for (const GbStoredTable *table = gb_format_newest.tables; table->name != NULL; table++)
    for (const GbStoredField *field = table->fields; field->name != NULL; field++)
      for (gsize i = 0;
           table->array == array && field->target == GB_STORED_STRING && i < records->len; i++)
        G_STRUCT_MEMBER (guint32, records->data + i * g_array_get_element_size (records),
                         field->offset) %= n_strings;
}

static void
write_edited (GbStore *base, const char *path, const Edit *edits, gsize n_edits)
{
  g_autoptr (GPtrArray) copies = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  g_autoptr (sqlite3) db = gb_schema_create (path, &base->format, NULL);
  GbContents contents = base->contents;

  for (guint i = 0; i < G_N_ELEMENTS (arrays); i++)
    {
      GArray **records = G_STRUCT_MEMBER_P (&contents, arrays[i]);

      g_ptr_array_add (copies, *records = g_array_copy (*records));
      edit_array (*records, i, edits, n_edits);
      keep_strings_sound (*records, arrays[i], gb_strings_get_count (contents.catalog.strings));
    }
  copy_blobs (base, db, edits, n_edits);
  g_assert_true (gb_schema_finish (db, &base->format, &contents, NULL));
}

void
gb_fuzz_store (GBytes *bytes)
{
  g_autofree char *path = gb_fuzz_new_path ("edited.goldbar");
  g_autoptr (GRand) rand = gb_fuzz_new_rand (bytes);
  g_autoptr (GbStore) store = NULL;
  GPtrArray *examples = gb_fuzz_get_examples ();
  GError *error = NULL;
  gsize size;
  const guint8 *data = g_bytes_get_data (bytes, &size);

  if (size == 0)
    return;
  write_edited (examples->pdata[data[0] % examples->len], path, (const Edit *) (data + 1),
                (size - 1) / sizeof (Edit));
  store = gb_store_open (path, NULL, NULL, &error);
  gb_fuzz_check_outcome (store != NULL, &error);
  for (guint i = 0; store != NULL && i < 3; i++)
    gb_fuzz_ask (store, rand, size <= sizeof (Edit));
}
