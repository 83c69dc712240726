/* test-kernel-events.c: made-up perf records of a whole machine, through a capture into tables.
 *
 * This is how --system, CMA and loadable drivers are tested without tracing anything.
 */
#include "analysis/pivot/gb-result.h"
#include "import/gb-importer.h"
#include "lib/gb-test.h"
#include "record/gb-capture-file.h"
#include "record/kernel/gb-kallsyms.h"
#include "record/kernel/gb-perf-decoder.h"
#include "record/snapshot/gb-pack.h"

#include <unistd.h>

#define CORE 0xffffffff81000000
#define GPU 0xffffffffc0000000
#define OWN_PID 99

enum
{
  KMALLOC = 301,
  KFREE,
  CMA_FINISH,
};

typedef struct
{
  GbTracefs *tracefs;
  GbPerfDecoder *decoder;
  GbCaptureFile *file;
  char *proc;
  char *capture;
  guint64 time;
} Fixture;

static void
write_file (const char *name, const char *text)
{
  g_autofree char *path = gb_test_path (name), *folder = g_path_get_dirname (path);

  g_assert_cmpint (g_mkdir_with_parents (folder, 0700), ==, 0);
  g_assert_true (g_file_set_contents (path, text, -1, NULL));
}

/* Each of @fields is a declaration, and takes 8 bytes unless it is a string or an int. */
static void
write_format (const char *system, const char *name, guint id, const char *const *fields)
{
  g_autofree char *path = g_strdup_printf ("tracing/events/%s/%s/format", system, name);
  g_autoptr (GString) text = g_string_new (NULL);

  g_string_printf (text,
                   "name: %s\nID: %u\nformat:\n"
                   "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n",
                   name, id);
  for (guint i = 0; fields[i] != NULL; i++)
    g_string_append_printf (text, "\tfield:%s;\toffset:%u;\tsize:%u;\tsigned:0;\n", fields[i],
                            8 + 8 * i, g_str_has_prefix (fields[i], "unsigned long") ? 8 : 4);
  g_string_append (text, "\nprint fmt: \"%s\", __macro_of_the_future({ 1 })\n");
  write_file (path, text->str);
}

static void
write_record (guint64 time, const guint8 *bytes, gsize length, gpointer file)
{
  gb_capture_file_add_side (file, GB_SIDE_KERNEL, time, bytes, length);
}

static void
set_up (Fixture *self, gconstpointer unused)
{
  g_autofree char *tracing = gb_test_path ("tracing");

  write_format ("kmem", "kmalloc", KMALLOC,
                (const char *[]){ "unsigned long ptr", "unsigned long bytes_alloc", NULL });
  write_format ("kmem", "kfree", KFREE, (const char *[]){ "unsigned long ptr", NULL });
  write_format ("cma", "cma_alloc_finish", CMA_FINISH,
                (const char *[]){ "unsigned long pfn", "unsigned long count", "int errorno",
                                  "__data_loc char[] name", NULL });
  write_file ("proc/kallsyms", "ffffffff81000000 T _stext\n"
                               "ffffffff81000100 t perf_trace_kmalloc\n"
                               "ffffffff81000200 T __kmalloc\n"
                               "ffffffff81000300 T _etext\n"
                               "ffffffffc0000100 d gpu_table\t[gpu]\n"
                               "ffffffffc0000000 t gpu_submit\t[gpu]\n");
  write_file ("proc/modules", "gpu 4096 1 - Live 0xffffffffc0000000\n");
  write_file ("proc/10/comm", "compositor\n");
  write_file ("proc/10/maps", "00400000-00401000 r-xp 00002000 fe:00 5   /gone/compositor\n");

  self->proc = gb_test_path ("proc");
  self->capture = gb_test_path ("capture");
  g_assert_nonnull (self->tracefs = gb_tracefs_new (tracing, NULL));
  self->file = gb_test_begin_capture (self->capture);
  self->time = gb_capture_now ();
  self->decoder = gb_perf_decoder_new (&(GbPerfDecoderOptions){
      self->tracefs, self->proc, NULL, OWN_PID, TRUE, write_record, self->file });
}

static void
tear_down (Fixture *self, gconstpointer unused)
{
  gb_perf_decoder_free (self->decoder);
  gb_tracefs_free (self->tracefs);
  gb_capture_file_free (self->file);
  g_free (self->proc);
  g_free (self->capture);
}

static void
feed (Fixture *self, guint type, guint misc, const guint64 *words, guint n_words)
{
  struct perf_event_header header = { type, misc, 8 + 8 * n_words };
  g_autofree guint64 *record = g_new (guint64, n_words + 1);

  memcpy (record, &header, sizeof header);
  memcpy (record + 1, words, 8 * n_words);
  gb_perf_decoder_add (self->decoder, (struct perf_event_header *) record, self->time += 10);
}

#define WORDS(...) (const guint64[]){ __VA_ARGS__ }, sizeof ((guint64[]){ __VA_ARGS__ }) / 8
#define PAIR(low, high) ((guint64) (high) << 32 | (low))

/* A sample from the driver, called from 0x400010.  The raw data's fields start with @a, @b, @c. */
static void
feed_sample (Fixture *self, guint32 pid, guint id, guint64 a, guint64 b, guint64 c)
{
  const guint64 start[] = {
    PAIR (pid, pid),   0,       6, PERF_CONTEXT_KERNEL, CORE + 0x110, CORE + 0x210, GPU + 0x10,
    PERF_CONTEXT_USER, 0x400010
  };
  const guint64 raw[] = { id, a, b, c, 5 << 16 | 40 };
  g_autoptr (GByteArray) bytes = g_byte_array_new ();

  g_byte_array_append (bytes, (const guint8 *) start, sizeof start);
  gb_pack_u32 (bytes, sizeof raw + 12);
  g_byte_array_append (bytes, (const guint8 *) raw, sizeof raw);
  g_byte_array_append (bytes, (const guint8 *) "vram\0\0\0\0\0\0\0", 12);
  feed (self, PERF_RECORD_SAMPLE, 0, (const guint64 *) bytes->data, bytes->len / 8);
}

static GbTrace *
finish (Fixture *self, guint64 n_hits)
{
  g_autofree char *path = gb_test_path ("store");
  g_autoptr (GbWriter) writer = gb_writer_new (path, NULL);
  g_autoptr (GbInput) input = NULL;
  g_autoptr (GbStore) store = NULL;
  g_autoptr (GError) error = NULL;

  gb_perf_decoder_finish (self->decoder, n_hits);
  gb_test_end_capture (self->file, self->capture);
  g_assert_nonnull (input = gb_input_open (self->capture, gb_import_probe, NULL, NULL, NULL));
  gb_import (input, writer, &error);
  g_assert_no_error (error);
  g_assert_true (gb_writer_finish (writer, NULL));
  g_assert_nonnull (store = gb_store_open (path, NULL, NULL, NULL));
  return gb_trace_new (store, NULL);
}

static void
assert_rows (GbTrace *trace, const char *table, const char *columns, const char *expected)
{
  g_autoptr (GbView) view = gb_view_new (gb_table_find (table, NULL));
  g_auto (GStrv) ids = g_strsplit (columns, ",", -1);
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GbResult) result = NULL;
  const GbValue *values;

  for (guint i = 0; ids[i] != NULL; i++)
    gb_view_place_column (view, ids[i], FALSE, i);
  view->sort = g_strdup ("address");
  g_assert_nonnull (result = gb_result_new (trace, view, NULL, NULL, NULL));
  while ((values = gb_result_next (result, NULL)) != NULL)
    for (guint i = 0; ids[i] != NULL; i++)
      {
        gb_value_append_plain (&values[i], 1, text);
        g_string_append_c (text, ids[i + 1] != NULL ? '|' : '\n');
      }
  g_assert_cmpstr (text->str, ==, expected);
}

static void
test_system (Fixture *self, gconstpointer unused)
{
  g_autoptr (GbTrace) trace = NULL;
  g_auto (GStrv) warnings = NULL;
  guint64 name = 0;

  memcpy (&name, "tool", 4);
  feed_sample (self, 10, KMALLOC, 0x1000, 64, 0);
  feed (self, PERF_RECORD_FORK, 0, WORDS (PAIR (11, 10), PAIR (11, 10), 0));
  feed_sample (self, 11, KMALLOC, 0x2000, 2048, 0);
  feed (self, PERF_RECORD_FORK, 0, WORDS (PAIR (12, 10), PAIR (12, 10), 0));
  feed_sample (self, 12, KFREE, 0, 0, 0);
  feed (self, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, WORDS (PAIR (12, 12), name));
  feed_sample (self, 12, KMALLOC, 0x3000, 8, 0);
  feed_sample (self, OWN_PID, KMALLOC, 0x4000, 8, 0);
  feed_sample (self, 0, KFREE, 0x1000, 0, 0);
  trace = finish (self, 6);

  assert_rows (trace, "pool", "address,process,tag,driver,ended_by,stack",
               "0x1000|compositor (10)|kmalloc-64|gpu.ko|free|"
               "compositor!+0x2010;gpu.ko!gpu_submit;kernel!__kmalloc\n"
               "0x2000|compositor (11)|kmalloc-2k|gpu.ko|never|"
               "compositor!+0x2010;gpu.ko!gpu_submit;kernel!__kmalloc\n"
               "0x3000|tool (12)|kmalloc-8|gpu.ko|never|gpu.ko!gpu_submit;kernel!__kmalloc\n");
  warnings = gb_catalog_list_warnings (gb_trace_get_catalog (trace));
  g_assert_cmpuint (g_strv_length (warnings), ==, 1);
  g_assert_nonnull (strstr (warnings[0], "upper bound"));
}

static void
test_cma (Fixture *self, gconstpointer unused)
{
  g_autofree char *expected =
      g_strdup_printf ("0x%lx|%ld\n", 0x800 * sysconf (_SC_PAGESIZE), 3 * sysconf (_SC_PAGESIZE));
  g_autoptr (GbTrace) trace = NULL;

  feed_sample (self, 10, CMA_FINISH, 0x800, 3, 0);
  feed_sample (self, 10, CMA_FINISH, 0x900, 5000, (guint32) -12);
  trace = finish (self, 0);
  assert_rows (trace, "contiguous", "address,size", expected);
}

static void
test_lost (Fixture *self, gconstpointer unused)
{
  g_autoptr (GbTrace) trace = NULL;
  g_auto (GStrv) warnings = NULL;

  /* The kernel reported 5 as lost, and had no room to report 12 more. */
  feed (self, PERF_RECORD_LOST, 0, WORDS (0, 5));
  feed_sample (self, 10, KMALLOC, 0x1000, 64, 0);
  trace = finish (self, 18);
  warnings = gb_catalog_list_warnings (gb_trace_get_catalog (trace));
  g_assert_true (g_pattern_match_simple ("The kernel lost events*17*", warnings[1]));
}

static void
write_damaged_record (guint64 time, const guint8 *bytes, gsize length, gpointer file)
{
  g_autofree guint8 *copy = g_memdup2 (bytes, length);

  write_record (time, bytes, length, file);
  copy[g_test_rand_int_range (0, length)] = g_test_rand_int () >> g_test_rand_int_range (20, 32);
  write_record (time, copy, length - g_test_rand_int_range (0, 2), file);
}

static void
test_damaged_records (Fixture *self, gconstpointer unused)
{
  g_autoptr (GbTrace) trace = NULL;
  g_auto (GStrv) warnings = NULL;
  g_autofree char *text = NULL;

  gb_perf_decoder_free (self->decoder);
  self->decoder = gb_perf_decoder_new (&(GbPerfDecoderOptions){
      self->tracefs, self->proc, .sink = write_damaged_record, .user_data = self->file });
  for (guint i = 0; i < 5000; i++)
    feed_sample (self, 10, g_test_rand_int_range (KMALLOC, CMA_FINISH + 1),
                 g_test_rand_int_range (0, 64), g_test_rand_int_range (0, 9), 0);
  trace = finish (self, 0);
  warnings = gb_catalog_list_warnings (gb_trace_get_catalog (trace));
  text = g_strjoinv ("\n", warnings);
  g_assert_nonnull (strstr (text, "Damaged parts"));
  g_assert_true (gb_trace_has_table (trace, gb_table_find ("pool", NULL)));
}

/* However it is changed, perf's text gives either an error or a store. */
static void
test_damaged_script (void)
{
  static const char alphabet[] = " \t\n:=()[]/+-.0189fx";
  const char *folder = g_getenv ("G_TEST_SRCDIR");
  g_autofree char *source = g_build_filename (folder != NULL ? folder : "tests", "fixtures",
                                              "physical", "drivers.perf.txt", NULL);
  g_autofree char *text = NULL, *path = gb_test_path ("store");
  g_autoptr (GbWriter) writer = gb_writer_new (path, NULL);
  guint n_read = 0;
  gsize size;

  g_assert_true (g_file_get_contents (source, &text, &size, NULL));
  for (guint round = 0; round < 500; round++)
    {
      gsize length = g_test_rand_int_range (1, size);
      char *copy = g_memdup2 (text, length);
      g_autoptr (GBytes) bytes = g_bytes_new_take (copy, length);
      g_autoptr (GbInput) input = NULL;
      g_autoptr (GError) error = NULL;

      for (guint i = g_test_rand_int_range (0, length / 20 + 1); i > 0; i--)
        copy[g_test_rand_int_range (0, length)] =
            alphabet[g_test_rand_int_range (0, sizeof alphabet)];
      input = gb_input_new_for_bytes (bytes);
      if (gb_import (input, writer, &error))
        n_read++;
      else
        g_assert_error (error, GB_ERROR, GB_ERROR_FORMAT);
    }
  g_assert_cmpuint (n_read, >, 100);
  g_assert_true (gb_writer_finish (writer, NULL));
}

static void
test_driver_loaded_later (Fixture *self, gconstpointer unused)
{
  g_autoptr (GbKallsyms) symbols = gb_kallsyms_new (self->proc);
  const char *module;

  g_assert_null (gb_kallsyms_find (symbols, GPU + 0x1010, G_MAXUINT64, &module));
  write_file ("proc/modules", "net 4096 0 - Live 0xffffffffc0001000\n");
  write_file ("proc/kallsyms", "ffffffffc0001000 t net_open\t[net]\n");
  g_assert_cmpstr (gb_kallsyms_find (symbols, GPU + 0x1010, G_MAXUINT64, &module), ==, "net_open");
  g_assert_cmpstr (module, ==, "net.ko");
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add ("/kernel/system", Fixture, NULL, set_up, test_system, tear_down);
  g_test_add ("/kernel/cma", Fixture, NULL, set_up, test_cma, tear_down);
  g_test_add ("/kernel/lost", Fixture, NULL, set_up, test_lost, tear_down);
  g_test_add ("/kernel/driver-loaded-later", Fixture, NULL, set_up, test_driver_loaded_later,
              tear_down);
  g_test_add ("/kernel/damaged-records", Fixture, NULL, set_up, test_damaged_records, tear_down);
  g_test_add_func ("/kernel/damaged-script", test_damaged_script);
  return g_test_run ();
}
