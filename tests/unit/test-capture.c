/* test-capture.c: the coding of records, and the importer on records that make no sense. */
#include "../lib/gb-test.h"
#include "capture/gb-capture-records.h"
#include "import/gb-importer.h"
#include "record/gb-capture-file.h"

#include <glib/gstdio.h>

/* Of any width, and often at an edge. */
static guint64
random_number (void)
{
  guint64 value = (guint64) g_test_rand_int () << 32 | (guint32) g_test_rand_int ();

  return (g_test_rand_int_range (0, 4) ? value : G_MAXUINT64) >> g_test_rand_int_range (0, 64)
         >> g_test_rand_int_range (0, 2);
}

static void
test_records_round_trip (void)
{
  for (int i = 0; i < 100000; i++)
    {
      guint64 step = random_number ();
      GbRecord in = { g_test_rand_int_range (1, GB_N_OPS), random_number () & 0xffffff,
                      random_number (), gb_zigzag (step), random_number () };
      guint8 bytes[GB_RECORD_ROOM];
      guint8 *end = gb_record_put (bytes, &in);
      GbRecord out;

      memset (end, 0xff, bytes + sizeof bytes - end);
      g_assert_true (gb_record_get (bytes, &out) == end);
      g_assert_cmpmem (&in, sizeof in, &out, sizeof out);
      g_assert_cmpuint (gb_unzigzag (out.address_step), ==, step);
    }
}

/* Well framed, with payloads of mostly small numbers, so that many get past the first checks. */
static guint8 *
put_random_record (guint8 *at)
{
  GbRecord record = { g_test_rand_int_range (1, GB_N_OPS), g_test_rand_int_range (0, 3),
                      g_test_rand_int_range (0, 5000), random_number (), random_number () };
  guint16 length = g_test_rand_int_range (16, 40);

  if (record.op == GB_OP_STACK || record.op == GB_OP_FORK || record.op == GB_OP_REAPED)
    record.size = g_test_rand_int_range (1, 4);
  if (record.op == GB_OP_MALLOC)
    record.op = GB_OP_MAP;
  at = gb_record_put (at, &record);
  if (record.op < GB_OP_STACK)
    return at;
  at = mempcpy (at, &length, 2);
  memset (at, 0, length);
  at[0] = g_test_rand_int ();
  at[8] = g_test_rand_int_range (0, GB_N_MAP_CALLS);
  at[12] = record.op == GB_OP_MAP ? g_test_rand_int () : 0;
  at[g_test_rand_int_range (0, length)] |= g_test_rand_int_range (0, 20) ? 0 : g_test_rand_int ();
  return at + length;
}

static void
add_random_buffer (GbCaptureFile *file, guint32 stream, guint32 sequence, guint64 now)
{
  GbBufferHeader header = { .process = 1 + stream % 3,
                            .stream = stream,
                            .sequence = sequence,
                            .stamp = now + g_test_rand_int_range (0, 100000),
                            .pid = g_test_rand_int_range (0, 3) };
  GbSideProcess news = { g_test_rand_int_range (0, 5), random_number () };
  guint8 records[8192];
  guint8 *at = records;

  while (at < records + sizeof records - 100)
    at = put_random_record (at);
  header.length = at - records - g_test_rand_int_range (0, 2);
  gb_capture_file_add_buffer (file, &header, records);
  gb_capture_file_add_side (file, g_test_rand_int_range (0, GB_SIDE_RESIDENT_SIZE + 2),
                            header.stamp, &news, g_test_rand_int_range (0, 2) ? sizeof news : 3);
}

/* A program that was run but not recorded is a process too, but has no threads. */
static guint
count_recorded (const GbCatalog *catalog)
{
  g_autoptr (GHashTable) processes = g_hash_table_new (NULL, NULL);

  for (guint i = 1; i < catalog->threads->len; i++)
    g_hash_table_add (processes, GUINT_TO_POINTER (gb_catalog_thread (catalog, i)->process));
  return g_hash_table_size (processes);
}

static void
test_senseless_records (void)
{
  g_autofree char *capture = gb_test_path ("random.capture");
  g_autofree char *store = gb_test_path ("random.goldbar");

  for (int round = 0; round < 20; round++)
    {
      g_autoptr (GbCaptureFile) file = gb_test_begin_capture (capture);
      g_autoptr (GbWriter) writer = gb_writer_new (store, NULL);
      g_autoptr (GError) error = NULL;
      g_autoptr (GBytes) bytes = NULL;
      g_autoptr (GbInput) input = NULL;
      guint64 now = gb_capture_now ();
      char *contents;
      gsize length;

      for (guint32 i = 0; i < 24; i++)
        add_random_buffer (file, 1 + i % 6, i / 6 + g_test_rand_int_range (0, 2), now);
      gb_test_end_capture (file, capture);
      g_assert_true (g_file_get_contents (capture, &contents, &length, NULL));
      ((GbCaptureHeader *) contents)->flags = GB_CAPTURE_COMMIT;
      bytes = g_bytes_new_take (contents, length);
      input = gb_input_new_for_bytes (bytes);

      gb_import (input, writer, &error);
      g_assert_no_error (error);
      g_assert_cmpuint (count_recorded (gb_writer_get_catalog (writer)), ==, 3);
      g_assert_cmpuint (gb_writer_get_catalog (writer)->warnings->len, >, 1);
      g_assert_true (gb_writer_finish (writer, NULL));
      g_unlink (store);
    }
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/capture/records-round-trip", test_records_round_trip);
  g_test_add_func ("/capture/senseless-records", test_senseless_records);
  return g_test_run ();
}
