/* gb-fuzz-symbols.c: the targets that find, unpack and read symbols. */
#include "fuzz/gb-fuzz.h"

#include "document/gb-cache.h"
#include "record/kernel/gb-code-file.h"
#include "symbols/elf/gb-elf.h"
#include "symbols/gb-symbol-path.h"
#include "symbols/gb-unpack.h"
#include "symbols/pdb/gb-pdb.h"
#include "symbols/pdb/gb-undecorate.h"

#define N_ADDRESSES 64
#define ETL_EXAMPLE 0
#define MD5_LENGTH 32

static void
check_names (guint index, const GbName *names, guint n_names, gpointer strings)
{
  g_assert_cmpuint (index, <, N_ADDRESSES);
  g_assert_cmpuint (n_names, >, 0);
  for (guint i = 0; i < n_names; i++)
    g_assert_cmpuint (MAX (names[i].function, names[i].file), <, gb_strings_get_count (strings));
}

/* The seeds have their code at 0x1000. */
static GbLookup
make_lookup (GbStrings *strings)
{
  static guint64 addresses[N_ADDRESSES];

  for (guint i = 1; i < N_ADDRESSES; i++)
    addresses[i] = 0xff0 + 5 * i;
  addresses[N_ADDRESSES - 2] = G_MAXUINT32;
  addresses[N_ADDRESSES - 1] = G_MAXUINT64;
  return (GbLookup){ addresses, N_ADDRESSES, strings, check_names, strings };
}

void
gb_fuzz_pdb (GBytes *bytes)
{
  g_autoptr (GbStrings) strings = gb_strings_new ();
  GbLookup lookup = make_lookup (strings);
  GError *error = NULL;
  g_autofree char *key = gb_pdb_dup_key (bytes, &error);

  gb_fuzz_check_outcome (key != NULL, &error);
  gb_fuzz_check_outcome (gb_pdb_resolve (bytes, &lookup, &error), &error);
}

void
gb_fuzz_undecorate (GBytes *bytes)
{
  g_autofree char *text = gb_fuzz_dup_text (bytes);
  g_autofree char *name = gb_undecorate (text, g_bytes_get_size (bytes) % 2);

  g_assert_nonnull (name);
}

void
gb_fuzz_elf (GBytes *bytes)
{
  g_autofree char *path = gb_fuzz_write_file ("program", bytes);
  g_autofree char *package G_GNUC_UNUSED = gb_fuzz_write_file ("program.dwp", bytes);
  g_autoptr (GbStrings) strings = gb_strings_new ();
  GbLookup lookup = make_lookup (strings);
  GbCodeFile *code = gb_code_file_new (path, NULL);
  GError *error = NULL;

  gb_fuzz_check_outcome (gb_elf_resolve (&(GbElfRequest){ path }, &lookup, &error), &error);
  gb_code_file_get_bias (code, 0x400000, 0);
  for (guint i = 0; i < N_ADDRESSES; i++)
    g_assert_cmpuint (gb_code_file_get_step (code, lookup.addresses[i]).kind, <=, GB_STEP_FROM_FP);
  gb_code_file_free (code);
}

void
gb_fuzz_unpack (GBytes *bytes)
{
  g_autofree char *path = gb_fuzz_write_file ("archive", bytes);
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) members = g_ptr_array_new_with_free_func (gb_archive_member_free);
  GError *error = NULL;
  g_autoptr (GBytes) from_cabinet = gb_unpack_if_cabinet (bytes, NULL, &error);
  g_autoptr (GBytes) from_xz = NULL;

  gb_fuzz_check_outcome (from_cabinet != NULL, &error);
  from_xz = gb_unpack_xz (bytes, &error);
  gb_fuzz_check_outcome (from_xz != NULL, &error);

  g_hash_table_add (names, (gpointer) "game.pdb");
  gb_fuzz_check_outcome (gb_unpack_members (path, names, members, NULL, &error), &error);
  for (guint i = 0; i < members->len; i++)
    {
      g_autofree char *name = g_utf8_strdown (((GbArchiveMember *) members->pdata[i])->path, -1);

      g_assert_true (g_str_has_suffix (name, "game.pdb"));
    }
}

void
gb_fuzz_symbol_path (GBytes *bytes)
{
  g_autofree char *text = gb_fuzz_dup_text (bytes);
  g_autoptr (GPtrArray) places = gb_symbol_path_parse (text);
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < places->len; i++)
    {
      GbSymbolPlace *place = places->pdata[i];

      g_assert_cmpstr (place->location, !=, "");
      if (place->cache != NULL)
        {
          g_assert_true (g_hash_table_contains (seen, place->cache));
          g_assert_nonnull (strstr (place->location, "://"));
        }
      g_assert_true (g_hash_table_add (seen, place->location));
    }
}

/* Makes @bytes the payload of the entry's file of symbols.  The header is that of an empty file of
 * state, but for the checksum at its end. */
static void
plant_symbols (GbCacheEntry *entry, GBytes *bytes)
{
  g_autoptr (GKeyFile) state = g_key_file_new ();
  g_autofree char *sum = g_compute_checksum_for_bytes (G_CHECKSUM_MD5, bytes);
  g_autofree char *header = NULL;
  g_autoptr (GString) file = NULL;
  gsize length;

  gb_cache_entry_save_state (entry, state);
  g_assert_true (g_file_get_contents (gb_cache_entry_get_path (entry, GB_CACHE_STATE), &header,
                                      &length, NULL));
  file = g_string_append (g_string_new_len (header, length - MD5_LENGTH), sum);
  g_string_append_len (file, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
  g_assert_true (g_file_set_contents_full (gb_cache_entry_get_path (entry, GB_CACHE_SYMBOLS),
                                           file->str, file->len, 0, 0600, NULL));
}

/* Names that load must apply to the trace, and survive being saved. */
void
gb_fuzz_late_symbols (GBytes *bytes)
{
  g_autofree char *path = g_build_filename (g_getenv ("GB_FUZZ_SEEDS"), "etl/plain", NULL);
  g_autoptr (GbCacheEntry) entry = gb_cache_entry_new (path);
  GbStore *store = gb_fuzz_get_examples ()->pdata[ETL_EXAMPLE];
  const GbCatalog *catalog = gb_store_get_catalog (store);
  g_autoptr (GArray) symbols = NULL;
  g_autoptr (GArray) again = NULL;
  g_autoptr (GbTrace) trace = NULL;

  plant_symbols (entry, bytes);
  symbols = gb_cache_entry_load_symbols (entry, catalog);
  if (symbols == NULL || symbols->len == 0)
    return;
  trace = gb_trace_new (store, &(GbTraceOptions){ .late_symbols = symbols });
  for (guint32 stack = 1; stack < catalog->stacks->len; stack++)
    g_array_unref (gb_trace_list_frames (trace, stack));

  gb_cache_entry_save_symbols (entry, catalog, symbols);
  again = gb_cache_entry_load_symbols (entry, catalog);
  g_assert_cmpmem (again->data, again->len * sizeof (GbLateSymbol), symbols->data,
                   symbols->len * sizeof (GbLateSymbol));
}
