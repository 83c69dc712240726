/* test-input.c: containers, cut streams, and text as lines. */
#include "base/io/gb-charset.h"
#include "base/io/gb-lines.h"
#include "lib/gb-test.h"

#include <archive.h>
#include <archive_entry.h>
#include <glib-unix.h>
#include <unistd.h>
#include <zlib.h>

typedef struct
{
  const char *name;
  int format;
  int filter;
} Container;

static const Container containers[] = {
  { "gz", ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP },
  { "zst", ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_ZSTD },
  { "bz2", ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_BZIP2 },
  { "xz", ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_XZ },
  { "zip", ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE },
  { "7z", ARCHIVE_FORMAT_7ZIP, ARCHIVE_FILTER_NONE },
  { "tar.gz", ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_GZIP },
};

static gboolean
choose (const guint8 *head, gsize length)
{
  return length >= 5 && memcmp (head, "trace", 5) == 0;
}

static GBytes *
make_trace (guint n_lines)
{
  GString *text = g_string_new ("trace\n");

  for (guint i = 0; i < n_lines; i++)
    g_string_append_printf (text, "line %u of %d\n", i, g_test_rand_int_range (0, 10));
  return g_string_free_to_bytes (text);
}

static void
add_member (struct archive *archive, const char *name, const void *data, gsize size)
{
  struct archive_entry *entry = archive_entry_new ();

  archive_entry_set_pathname (entry, name);
  archive_entry_set_filetype (entry, AE_IFREG);
  archive_entry_set_size (entry, size);
  g_assert_cmpint (archive_write_header (archive, entry), ==, ARCHIVE_OK);
  g_assert_cmpint (archive_write_data (archive, data, size), ==, size);
  archive_entry_free (entry);
}

static GBytes *
pack (const Container *container, GBytes *content)
{
  struct archive *archive = archive_write_new ();
  gsize room = g_bytes_get_size (content) + 65536, used = 0;
  guint8 *packed = g_malloc (room);

  archive_write_set_format (archive, container->format);
  archive_write_add_filter (archive, container->filter);
  archive_write_set_options (archive, "compression-level=1");
  archive_write_set_bytes_in_last_block (archive, 1);
  archive_write_open_memory (archive, packed, room, &used);
  if (container->format != ARCHIVE_FORMAT_RAW)
    add_member (archive, "README", "not this", 8);
  add_member (archive, "folder/wanted", g_bytes_get_data (content, NULL),
              g_bytes_get_size (content));
  archive_write_free (archive);
  return g_bytes_new_take (packed, used);
}

static GbInput *
open_data (const void *data, gsize size)
{
  g_autofree char *path = gb_test_path ("input");
  g_autoptr (GError) error = NULL;
  GbInput *input;

  /* GLib 2.74 does not truncate a file that it writes in place. */
  unlink (path);
  g_assert_true (g_file_set_contents_full (path, data, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  input = gb_input_open (path, choose, NULL, NULL, &error);
  g_assert_no_error (error);
  return input;
}

static GbInput *
open_bytes (GBytes *bytes)
{
  return open_data (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}

static GBytes *
read_all (GbInput *input)
{
  GByteArray *all = g_byte_array_new ();
  guint8 piece[7001];
  gssize got;

  while ((got = gb_input_read (input, piece, sizeof piece, NULL)) > 0)
    g_byte_array_append (all, piece, got);
  g_assert_cmpint (got, ==, 0);
  return g_byte_array_free_to_bytes (all);
}

static void
assert_yields (GbInput *input, GBytes *expected)
{
  g_autoptr (GBytes) got = read_all (input);

  g_assert_true (g_bytes_equal (got, expected));
  g_assert_null (gb_input_get_damage (input));
  gb_input_free (input);
}

static void
test_whole (gconstpointer container)
{
  g_autoptr (GBytes) trace = make_trace (40000);
  g_autoptr (GBytes) packed = pack (container, trace);
  g_autoptr (GBytes) nested = pack (&containers[4], packed);
  g_autoptr (GbInput) sought = open_bytes (packed);
  g_autoptr (GbInput) abandoned = open_bytes (packed);
  guint64 size;
  char word[5];
  int fd = gb_input_get_fd (sought, &size, NULL);

  g_assert_cmpuint (size, ==, g_bytes_get_size (trace));
  g_assert_cmpint (pread (fd, word, 5, 0), ==, 5);
  g_assert_cmpmem (word, 5, "trace", 5);
  g_assert_cmpint (gb_input_read (abandoned, word, 5, NULL), ==, 5);
  assert_yields (open_bytes (packed), trace);
  assert_yields (open_bytes (nested), trace);
}

static void
test_pipe (gconstpointer container)
{
  g_autoptr (GBytes) trace = make_trace (100);
  g_autoptr (GBytes) packed = pack (container, trace);
  g_autofree char *path = NULL;
  int ends[2];

  g_assert_true (g_unix_open_pipe (ends, FD_CLOEXEC, NULL));
  g_assert_cmpint (write (ends[1], g_bytes_get_data (packed, NULL), g_bytes_get_size (packed)), ==,
                   g_bytes_get_size (packed));
  close (ends[1]);
  path = g_strdup_printf ("/dev/fd/%d", ends[0]);
  assert_yields (gb_input_open (path, choose, NULL, NULL, NULL), trace);
  close (ends[0]);
}

static void
test_members (gconstpointer container)
{
  g_autoptr (GBytes) trace = make_trace (500);
  g_autoptr (GBytes) first = g_bytes_new_from_bytes (trace, 0, 1000);
  g_autoptr (GBytes) second = g_bytes_new_from_bytes (trace, 1000, g_bytes_get_size (trace) - 1000);
  g_autoptr (GByteArray) both = g_bytes_unref_to_array (pack (container, first));
  g_autoptr (GByteArray) rest = g_bytes_unref_to_array (pack (container, second));

  g_byte_array_append (both, rest->data, rest->len);
  g_byte_array_append (both, (const guint8 *) "\0\0\0\0", 4);
  assert_yields (open_data (both->data, both->len), trace);
}

/* Whatever is yielded is right, and any loss is reported. */
static void
test_cut (gconstpointer container)
{
  g_autoptr (GBytes) trace = make_trace (20000);
  g_autoptr (GBytes) packed = pack (container, trace);
  gsize size = g_bytes_get_size (packed);

  for (gsize length = 8; length < size; length += size / 12)
    {
      g_autoptr (GbInput) input = open_data (g_bytes_get_data (packed, NULL), length);
      g_autoptr (GBytes) got = read_all (input);
      gsize n = g_bytes_get_size (got);

      g_assert_cmpmem (g_bytes_get_data (got, NULL), n, g_bytes_get_data (trace, NULL), n);
      if (n < g_bytes_get_size (trace))
        g_assert_nonnull (gb_input_get_damage (input));
    }
}

static void
test_cut_keeps_every_byte (void)
{
  g_autoptr (GBytes) trace = make_trace (1000);
  g_autoptr (GBytes) packed = pack (&containers[0], trace);
  g_autofree guint8 *room = g_malloc (g_bytes_get_size (trace));
  z_stream stream = { .next_in = (guint8 *) g_bytes_get_data (packed, NULL),
                      .avail_in = g_bytes_get_size (packed) / 2,
                      .next_out = room,
                      .avail_out = g_bytes_get_size (trace) };
  g_autoptr (GbInput) input = open_data (stream.next_in, stream.avail_in);
  g_autoptr (GBytes) got = read_all (input);

  inflateInit2 (&stream, 31);
  inflate (&stream, Z_SYNC_FLUSH);
  g_assert_cmpuint (stream.total_out, >, 1000);
  g_assert_cmpuint (g_bytes_get_size (got), ==, stream.total_out);
  inflateEnd (&stream);
}

static void
test_bad_checksum (void)
{
  g_autoptr (GBytes) trace = make_trace (100);
  g_autoptr (GByteArray) packed = g_bytes_unref_to_array (pack (&containers[0], trace));
  g_autoptr (GbInput) input = NULL;

  packed->data[packed->len - 6] ^= 1;
  input = open_data (packed->data, packed->len);
  g_bytes_unref (read_all (input));
  g_assert_nonnull (gb_input_get_damage (input));
}

static void
test_ratio (void)
{
  g_autoptr (GBytes) zeros = g_bytes_new_take (g_malloc0 (1 << 20), 1 << 20);
  g_autoptr (GByteArray) member = g_bytes_unref_to_array (pack (&containers[1], zeros));
  GByteArray *many = g_byte_array_new ();
  g_autoptr (GBytes) once = NULL;
  g_autoptr (GBytes) twice = NULL;
  g_autoptr (GbInput) input = NULL;
  g_autoptr (GError) error = NULL;
  guint8 piece[65536];

  for (int i = 0; i < 200; i++)
    g_byte_array_append (many, member->data, member->len);
  once = g_byte_array_free_to_bytes (many);
  twice = pack (&containers[0], once);
  input = open_bytes (twice);
  while (gb_input_read (input, piece, sizeof piece, &error) > 0)
    continue;
  g_assert_error (error, GB_ERROR, GB_ERROR_LIMIT);
}

static void
test_cancel (void)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GBytes) trace = make_trace (100000);
  g_autoptr (GBytes) packed = pack (&containers[1], trace);
  G_GNUC_UNUSED g_autoptr (GbInput) written = open_bytes (packed);
  g_autofree char *path = gb_test_path ("input");
  g_autoptr (GbInput) input = gb_input_open (path, choose, NULL, cancellable, NULL);
  g_autoptr (GError) error = NULL;
  char word[5];

  g_assert_cmpint (gb_input_read (input, word, sizeof word, NULL), ==, sizeof word);
  g_cancellable_cancel (cancellable);
  g_assert_cmpint (gb_input_read (input, word, sizeof word, &error), ==, -1);
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

static char *
join_lines (const char *data, gsize size, GError **error)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (data, size);
  g_autoptr (GbInput) input = gb_input_new_for_bytes (bytes);
  g_autoptr (GbLines) lines = gb_lines_new (input);
  GString *all = g_string_new (NULL);
  gsize length;
  char *line;

  while ((line = gb_lines_next (lines, &length, error)) != NULL)
    {
      g_string_append_len (all, line, length);
      g_string_append (all, gb_lines_is_unfinished (lines) ? "" : "\n");
    }
  return g_string_free (all, FALSE);
}

/* Long enough that characters and CRLF pairs straddle the reader's blocks. */
static void
test_encodings (void)
{
  static const char *const encodings[] = { "UTF-8", "UTF-16LE", "UTF-16BE", "WINDOWS-1252" };
  static const char *const ends[] = { "\n", "\r\n", "\r" };

  for (guint i = 0; i < 24; i++)
    {
      const char *encoding = encodings[i % 4];
      gboolean is_unicode = i % 4 != 3;
      const char *pieces[] = {
        "the ", "line ", "é ", "€ ", is_unicode ? "𝄞" : "x", "\n", "\n", "\n"
      };
      g_autoptr (GString) plain = g_string_new ("the first line\n");
      g_autoptr (GString) text = g_string_new (i >= 12 && is_unicode ? "\xef\xbb\xbf" : "");
      g_autofree char *encoded = NULL, *streamed = NULL, *whole = NULL;
      gsize size;

      while (plain->len < 300000)
        g_string_append (plain, pieces[g_test_rand_int_range (0, G_N_ELEMENTS (pieces))]);
      for (const char *c = plain->str; *c != '\0'; c++)
        g_string_append_len (text, *c == '\n' ? ends[i % 3] : c, *c == '\n' ? -1 : 1);
      encoded = g_convert (text->str, text->len, encoding, "UTF-8", NULL, &size, NULL);
      streamed = join_lines (encoded, size, NULL);
      whole = gb_text_decode ((const guint8 *) encoded, size, NULL);
      g_assert_true (g_str_equal (streamed, plain->str));
      g_assert_true (g_str_equal (whole, plain->str));
    }
}

static void
test_mixed_encodings (void)
{
  g_autoptr (GString) text = g_string_new ("caf\xc3\xa9\n");
  g_autofree char *lines = NULL;

  while (text->len < 100000)
    g_string_append (text, "+ 1f\n");
  g_string_append (text, "caf\xe9\ncaf\xc3\xa9\n");
  lines = join_lines (text->str, text->len, NULL);
  g_assert_true (g_str_has_prefix (lines, "café\n"));
  g_assert_true (g_str_has_suffix (lines, "\ncaf\ufffd\ncafé\n"));
}

/* ICU takes this for a form of EBCDIC that it cannot convert. */
static void
test_unknown_encoding (void)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (gb_text_decode ((const guint8 *) "@\1\xb9@\1\xb9@", 7, &error));
  g_assert_error (error, GB_ERROR, GB_ERROR_DAMAGED);
}

/* One name in UTF-8 at any place, also across two of the reader's blocks. */
static void
test_late_utf8 (void)
{
  static const gsize places[] = { 0, 1023, 8191, (128 << 10) - 1, 700000 };

  for (gsize i = 0; i < G_N_ELEMENTS (places); i++)
    {
      g_autoptr (GString) text = g_string_new (NULL);
      g_autofree char *lines = NULL;

      while (text->len <= 700000)
        g_string_append (text, "HeapAlloc, 12, game.exe (4), 0x10, game.exe!LoadTheLevel\n");
      g_string_insert (text, (gssize) places[i], "é");
      lines = join_lines (text->str, text->len, NULL);
      g_assert_true (g_str_equal (lines, text->str));
    }
}

static void
test_code_pages (void)
{
  static const struct
  {
    const char *encoding;
    const char *name;
  } samples[] = {
    { "WINDOWS-1252", "Hélène’s €.exe" },
    { "WINDOWS-1252", "Größe.exe" },
    { "CP932", "ゲーム.exe" },
    { "EUC-KR", "게임.exe" },
    { "UTF-32", "𝄞 ゲーム.exe" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (samples); i++)
    {
      g_autoptr (GString) text = g_string_new (NULL);
      g_autofree char *encoded = NULL, *lines = NULL;
      gsize size;

      for (guint row = 0; row < 20; row++)
        g_string_append_printf (text, "HeapFree, %u, %s (4), 0x10\n", row, samples[i].name);
      encoded = g_convert (text->str, -1, samples[i].encoding, "UTF-8", NULL, &size, NULL);
      lines = join_lines (encoded, size, NULL);
      g_assert_cmpstr (lines, ==, text->str);
    }
}

static void
test_short_strings (void)
{
  static const guint16 units[] = { 'a', 0xd834, 0xdd1e, 0xdd1e, 0xe9, 0xd834 };
  g_autofree char *wide = gb_utf8_from_utf16 (units, G_N_ELEMENTS (units));
  g_autofree char *empty = gb_utf8_from_utf16 (units, 0);
  g_autofree char *narrow = gb_utf8_from_code_page ("windows-1252", "Caf\xe9\x80.exe", 9);

  g_assert_cmpstr (wide, ==, "a𝄞\ufffdé\ufffd");
  g_assert_cmpstr (empty, ==, "");
  g_assert_cmpstr (narrow, ==, "Café€.exe");
}

static void
test_line_limit (void)
{
  g_autofree char *text = g_strnfill (GB_LINE_LIMIT + 1, 'x');
  g_autoptr (GError) error = NULL;

  g_free (join_lines (text, GB_LINE_LIMIT, &error));
  g_assert_no_error (error);
  g_free (join_lines (text, GB_LINE_LIMIT + 1, &error));
  g_assert_error (error, GB_ERROR, GB_ERROR_LIMIT);
}

static void
add_for_containers (const char *name, GTestDataFunc test, gsize n_containers)
{
  for (gsize i = 0; i < n_containers; i++)
    {
      g_autofree char *path = g_strdup_printf ("/input/%s/%s", name, containers[i].name);

      g_test_add_data_func (path, &containers[i], test);
    }
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  add_for_containers ("whole", test_whole, G_N_ELEMENTS (containers));
  add_for_containers ("pipe", test_pipe, G_N_ELEMENTS (containers));
  add_for_containers ("cut", test_cut, G_N_ELEMENTS (containers));
  add_for_containers ("members", test_members, 4);
  g_test_add_func ("/input/cut-keeps-every-byte", test_cut_keeps_every_byte);
  g_test_add_func ("/input/bad-checksum", test_bad_checksum);
  g_test_add_func ("/input/ratio", test_ratio);
  g_test_add_func ("/input/cancel", test_cancel);
  g_test_add_func ("/lines/encodings", test_encodings);
  g_test_add_func ("/lines/mixed-encodings", test_mixed_encodings);
  g_test_add_func ("/lines/unknown-encoding", test_unknown_encoding);
  g_test_add_func ("/lines/late-utf8", test_late_utf8);
  g_test_add_func ("/lines/code-pages", test_code_pages);
  g_test_add_func ("/charset/short-strings", test_short_strings);
  g_test_add_func ("/lines/limit", test_line_limit);
  return g_test_run ();
}
