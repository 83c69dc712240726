/* test-xca.c: the decompressors, on the worked examples in section 3 of MS-XCA. */
#include "import/etl/file/gb-etl-xca.h"

#include "../lib/gb-test.h"

#include <string.h>

#define ALPHABET "abcdefghijklmnopqrstuvwxyz"
#define HUFFMAN_TABLE_SIZE 256

typedef struct
{
  const char *name;
  GbXcaFormat format;
  const char *table; /* the code lengths that are not 0, as pairs of an index and a byte */
  const char *packed;
  const char *text;
  guint n_repeats;
  gboolean has_nul;
} Example;

static const Example examples[] = {
  { "xpress-literals", GB_XCA_XPRESS, NULL,
    "3f0000006162636465666768696a6b6c6d6e6f707172737475767778797a", ALPHABET, 1 },
  { "xpress-match", GB_XCA_XPRESS, NULL, "ffffff1f61626317000fff2601", "abc", 100 },
  { "huffman-literals", GB_XCA_XPRESS_HUFFMAN,
    "30503155325533553455355536553755385539553a553b453c443d048004",
    "d8523ed794115be9195ff9d67cdf8d0400000000", ALPHABET, 1 },
  { "huffman-match", GB_XCA_XPRESS_HUFFMAN, "3030312380028f20", "a8dc0000ff2601", "abc", 100 },
  { "lznt1", GB_XCA_LZNT1, NULL,
    "38b08846232000204720410010a24701a045204400084501507900c045200524138805b4024a44ef0358028c09"
    "1601484500be009e000401189000",
    "F# F# G A A G F# E D D E F# F# E E F# F# G A A G F# E D D E F# E D D E E F# D E F# G F# D E "
    "F# G F# E D E A F# F# G A A G F# E D D E F# E D D",
    1, TRUE },
};

static guint8
hex_byte (const char *hex)
{
  return g_ascii_xdigit_value (hex[0]) << 4 | g_ascii_xdigit_value (hex[1]);
}

static GByteArray *
make_packed (const Example *example)
{
  GByteArray *bytes = g_byte_array_new ();
  guint8 table[HUFFMAN_TABLE_SIZE] = { 0 };

  for (const char *at = example->table; at != NULL && *at != '\0'; at += 4)
    table[hex_byte (at)] = hex_byte (at + 2);
  g_byte_array_append (bytes, table, example->table ? sizeof table : 0);
  for (const char *at = example->packed; *at != '\0'; at += 2)
    g_byte_array_append (bytes, &(guint8){ hex_byte (at) }, 1);
  return bytes;
}

/* Buffers have their exact sizes, so that a sanitizer sees any overrun. */
static void
test_example (gconstpointer data)
{
  const Example *example = data;
  g_autoptr (GByteArray) packed = make_packed (example);
  g_autoptr (GString) plain = g_string_new (NULL);
  g_autofree guint8 *out = NULL;

  for (guint i = 0; i < example->n_repeats; i++)
    g_string_append_len (plain, example->text, (gssize) strlen (example->text) + example->has_nul);
  out = g_malloc (plain->len);
  g_assert_cmpuint (gb_xca_expand (example->format, packed->data, packed->len, out, plain->len), ==,
                    plain->len);
  g_assert_cmpmem (out, plain->len, plain->str, plain->len);

  for (guint cut = 1; cut < packed->len; cut++)
    {
      g_autofree guint8 *part = g_memdup2 (packed->data, cut);
      gsize length = gb_xca_expand (example->format, part, cut, out, plain->len);

      g_assert_cmpmem (out, length, plain->str, length);
    }
  for (guint round = 0; round < 1000; round++)
    {
      g_autofree guint8 *damaged = g_memdup2 (packed->data, packed->len);

      damaged[g_test_rand_int_range (0, (gint32) packed->len)] = g_test_rand_int ();
      g_assert_cmpuint (gb_xca_expand (example->format, damaged, packed->len, out, plain->len), <=,
                        plain->len);
    }
}

static void
test_match_before_start (void)
{
  static const guint8 packed[] = { 0x00, 0x00, 0x00, 0x40, 'a', 0x08, 0x00 };
  guint8 out[4];

  g_assert_cmpuint (gb_xca_expand (GB_XCA_XPRESS, packed, sizeof packed, out, sizeof out), ==, 1);
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  for (gsize i = 0; i < G_N_ELEMENTS (examples); i++)
    {
      g_autofree char *path = g_strconcat ("/xca/", examples[i].name, NULL);

      g_test_add_data_func (path, &examples[i], test_example);
    }
  g_test_add_func ("/xca/match-before-start", test_match_before_start);
  return g_test_run ();
}
