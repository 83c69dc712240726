/* gb-fuzz-import.c: the targets that read traces, and their decompressors. */
#include "fuzz/gb-fuzz.h"

#include "capture/gb-capture.h"
#include "import/etl/file/gb-etl-xca.h"
#include "import/gb-importer.h"

#include <zstd.h>

/* Finishing a store and asking it cost many times what parsing does, so most inputs stop short. */
#define INPUTS_PER_STORE 8

/* NULL if the trace is refused, or is not to be finished. */
static GbStore *
import (GbInput *input, gboolean finish)
{
  g_autofree char *path = gb_fuzz_new_path ("imported.goldbar");
  g_autoptr (GbWriter) writer = gb_writer_new (path, NULL);
  GError *error = NULL;
  gboolean read =
      gb_import (input, writer, &error) && (!finish || gb_writer_finish (writer, &error));
  GbStore *store;

  gb_fuzz_check_outcome (read, &error);
  if (!read || !finish)
    return NULL;
  store = gb_store_open (path, NULL, NULL, &error);
  g_assert_no_error (error);
  return store;
}

GbStore *
gb_fuzz_import (GBytes *bytes)
{
  g_autoptr (GbInput) input = gb_input_new_for_bytes (bytes);

  return import (input, TRUE);
}

void
gb_fuzz_import_and_ask (GBytes *bytes)
{
  g_autoptr (GbInput) input = gb_input_new_for_bytes (bytes);
  g_autoptr (GRand) rand = gb_fuzz_new_rand (bytes);
  g_autoptr (GbStore) store = import (input, g_rand_int_range (rand, 0, INPUTS_PER_STORE) == 0);

  if (store != NULL)
    gb_fuzz_ask (store, rand, TRUE);
}

/* The importer is chosen by content, as in use, so these differ only in their seeds. */
#define IMPORT_TARGET(name)                                                                        \
  void gb_fuzz_##name (GBytes *bytes) { gb_fuzz_import_and_ask (bytes); }

IMPORT_TARGET (etl)
IMPORT_TARGET (xperf)
IMPORT_TARGET (heaptrack)
IMPORT_TARGET (massif)
IMPORT_TARGET (pprof)
IMPORT_TARGET (jemalloc)
IMPORT_TARGET (dhat)
IMPORT_TARGET (perf_script)
IMPORT_TARGET (snapshot)
IMPORT_TARGET (capture)

void
gb_fuzz_container (GBytes *bytes)
{
  g_autofree char *path = gb_fuzz_write_file ("packed", bytes);
  g_autoptr (GbInput) input = NULL;
  GError *error = NULL;

  input = gb_input_open (path, gb_import_probe, NULL, NULL, &error);
  gb_fuzz_check_outcome (input != NULL, &error);
  if (input != NULL)
    import (input, FALSE);
}

static void
append_chunk (GByteArray *file, GbChunkKind kind, const void *fixed, gsize fixed_size,
              const guint8 *data, gsize length)
{
  gsize room = ZSTD_compressBound (length);
  g_autofree guint8 *packed = g_malloc0 (room + 8);
  gsize stored = ZSTD_compress (packed, room, data, length, -5);
  GbChunkHeader header = { GB_CHUNK_MAGIC, kind, fixed_size + stored };

  header.check = gb_chunk_check (&header, fixed, fixed_size);
  g_byte_array_append (file, (const guint8 *) &header, sizeof header);
  g_byte_array_append (file, fixed, fixed_size);
  g_byte_array_append (file, packed, (stored + 7) & ~(gsize) 7);
}

static void
append_side (GByteArray *file, guint kind, guint64 time, const guint8 *data, gsize length)
{
  GbSideHeader header = { time, kind, length };
  GbSideChunk chunk = { time, sizeof header + length };
  g_autofree guint8 *record = g_malloc (chunk.length);

  memcpy (mempcpy (record, &header, sizeof header), data, length);
  append_chunk (file, GB_CHUNK_SIDE, &chunk, sizeof chunk, record, chunk.length);
}

/* The first byte is a stream's number, or 0 for a side record, whose kind and time follow. */
static void
append_part (GByteArray *file, guint32 *sequences, const guint8 *part, gsize length)
{
  guint stream = length > 0 ? part[0] % 8 : 0;

  if (stream > 0)
    {
      GbBufferHeader header = { .length = length - 1,
                                .process = 1 + stream / 2,
                                .stream = stream,
                                .sequence = sequences[stream]++,
                                .stamp = 1000 + file->len,
                                .pid = 100 + stream / 2,
                                .tid = 100 + stream };

      append_chunk (file, GB_CHUNK_BUFFER, &header, sizeof header, part + 1, header.length);
    }
  else if (length >= 4)
    append_side (file, part[1] | part[2] << 8, (guint64) part[3] * 1000, part + 4, length - 4);
}

static GByteArray *
start_capture (void)
{
  GbCaptureHeader header = { .version = GB_CAPTURE_VERSION,
                             .first_chunk = sizeof header,
                             .flags = GB_CAPTURE_HEAP | GB_CAPTURE_COMMIT | GB_CAPTURE_CUSTOM,
                             .page_size = 4096,
                             .ending = GB_CAPTURE_COMPLETE,
                             .start_time = 1 };

  memcpy (header.magic, GB_CAPTURE_MAGIC, sizeof header.magic);
  return g_byte_array_append (g_byte_array_new (), (const guint8 *) &header, sizeof header);
}

/* Frees @file. */
static void
import_capture (GByteArray *file)
{
  g_autoptr (GBytes) whole = g_byte_array_free_to_bytes (file);

  gb_fuzz_import_and_ask (whole);
}

void
gb_fuzz_import_side (guint kind, const guint8 *data, gsize length)
{
  GByteArray *file = start_capture ();

  append_side (file, kind, 1000, data, length);
  import_capture (file);
}

/* Frames and packs the input's parts correctly, so that every change reaches the records. */
void
gb_fuzz_capture_records (GBytes *bytes)
{
  g_autoptr (GPtrArray) parts = gb_fuzz_split (bytes);
  GByteArray *file = start_capture ();
  guint32 sequences[8] = { 0 };

  for (guint i = 0; i < parts->len; i++)
    append_part (file, sequences, g_bytes_get_data (parts->pdata[i], NULL),
                 g_bytes_get_size (parts->pdata[i]));
  import_capture (file);
}

/* The first two bytes give the size of the output.  What is reported as written must not depend on
 * what the buffer held before. */
static void
expand (GbXcaFormat format, GBytes *bytes)
{
  gsize size;
  const guint8 *data = g_bytes_get_data (bytes, &size);
  gsize room = size < 2 ? 0 : 1 + 3 * (data[0] | data[1] << 8);
  g_autofree guint8 *first = g_malloc0 (room);
  g_autofree guint8 *second = g_malloc (room);
  gsize n;

  if (room == 0)
    return;
  memset (second, 0xff, room);
  n = gb_xca_expand (format, data + 2, size - 2, first, room);
  g_assert_cmpuint (n, <=, room);
  g_assert_cmpuint (gb_xca_expand (format, data + 2, size - 2, second, room), ==, n);
  g_assert_true (memcmp (first, second, n) == 0);
}

void
gb_fuzz_lznt1 (GBytes *bytes)
{
  expand (GB_XCA_LZNT1, bytes);
}

void
gb_fuzz_xpress (GBytes *bytes)
{
  expand (GB_XCA_XPRESS, bytes);
}

void
gb_fuzz_xpress_huffman (GBytes *bytes)
{
  expand (GB_XCA_XPRESS_HUFFMAN, bytes);
}
