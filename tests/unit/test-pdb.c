/* test-pdb.c: PDBs from memory, damaged or not, and loading them into a document.
 *
 * The figures for small.pdb are those of `llvm-pdbutil dump --summary --symbols -l`.
 */
#include "document/symbolize/gb-symbolize.h"
#include "lib/gb-test.h"
#include "store/gb-writer.h"
#include "symbols/gb-files.h"
#include "symbols/gb-symbol-path.h"
#include "symbols/pdb/gb-pdb.h"
#include "symbols/pdb/gb-undecorate.h"

#define KEY "40FABCA62F38D9804C4C44205044422E1"
#define OTHER_KEY "000000000000000000000000000000001"

static const guint64 addresses[] = { 0xfff, 0x1000, 0x1008, 0x1024, 0x1025, 0x900000 };

static GBytes *
map_fixture (void)
{
  return gb_map_regular (
      g_test_get_filename (G_TEST_DIST, "fixtures", "symbols", "small.pdb", NULL), NULL);
}

static void
keep_name (guint index, const GbName *names, guint n_names, gpointer data)
{
  g_assert_cmpuint (index, <, G_N_ELEMENTS (addresses));
  ((GbName *) data)[index] = names[0];
}

/* What @bytes says about the addresses, or NULL if it is refused. */
static char *
describe (GBytes *bytes)
{
  g_autoptr (GbStrings) strings = gb_strings_new ();
  g_autoptr (GError) error = NULL;
  GbName names[G_N_ELEMENTS (addresses)] = { 0 };
  GbLookup lookup = { addresses, G_N_ELEMENTS (addresses), strings, keep_name, names };
  gboolean read = gb_pdb_resolve (bytes, &lookup, &error);
  g_autoptr (GString) text = g_string_new (NULL);

  g_assert_true (read == (error == NULL));
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if (names[i].function != 0)
      g_string_append_printf (
          text, "%x %s %s:%u\n", (guint) addresses[i], gb_strings_get (strings, names[i].function),
          names[i].file ? gb_strings_get (strings, names[i].file) : "", names[i].line);
  g_assert_true (read || text->len == 0);
  return read ? g_strdup (text->str) : NULL;
}

static void
test_lines (void)
{
  g_autoptr (GBytes) bytes = map_fixture ();
  g_autofree char *key = gb_pdb_dup_key (bytes, NULL);
  g_autofree char *text = describe (bytes);

  g_assert_cmpstr (key, ==, KEY);
  g_assert_cmpstr (text, ==,
                   "1000 Main C:\\src\\small.c:11\n1008 Main C:\\src\\small.c:12\n"
                   "1024 Hidden C:\\src\\small.c:6\n1025 Hidden C:\\src\\small.c:7\n");
}

static void
test_damage (void)
{
  g_autoptr (GBytes) bytes = map_fixture ();
  g_autofree char *whole = describe (bytes);
  gsize size = g_bytes_get_size (bytes);
  guint n_refused = 0;

  for (gsize length = 0; length < size; length += 37)
    {
      g_autoptr (GBytes) cut = g_bytes_new (g_bytes_get_data (bytes, NULL), length);
      g_autofree char *text = describe (cut);

      g_assert_true (text == NULL || g_str_equal (text, whole));
    }
  for (guint round = 0; round < 2000; round++)
    {
      guint8 *copy = g_memdup2 (g_bytes_get_data (bytes, NULL), size);
      g_autoptr (GBytes) changed = g_bytes_new_take (copy, size);
      g_autofree char *text = NULL;

      for (guint i = 0; i < 20; i++)
        copy[g_test_rand_int_range (32, size)] = g_test_rand_bit () ? 0xff : g_test_rand_int ();
      g_free (gb_pdb_dup_key (changed, NULL));
      text = describe (changed);
      n_refused += text == NULL;
    }
  g_assert_cmpuint (n_refused, >, 0);
}

static void
test_undecorate (void)
{
  static const char *const cases[][2] = {
    { "??2@YAPEAX_K@Z", "operator new" },
    { "??_U@YAPEAX_K@Z", "operator new[]" },
    { "??_GMesh@game@@UEAAPEAXI@Z", "game::Mesh::`scalar deleting destructor'" },
    { "??__Ecache@game@@YAXXZ", "game::`dynamic initializer for 'cache''" },
    { "??__F?all@Mesh@@2HA@@YAXXZ", "`dynamic atexit destructor for 'Mesh::all''" },
    { "?load@?A0x1b2c3d4e@game@@YAXXZ", "game::`anonymous namespace'::load" },
    { "??R<lambda_1>@?0??main@@9@QEBA@XZ", "`main'::`1'::<lambda_1>::operator()" },
    { "?push@?$List@V?$Box@H@@@@QEAAXXZ", "List<Box<int> >::push" },
    { "_aligned_malloc", "_aligned_malloc" },
    { "?cut@Mesh", "?cut@Mesh" },
    { "?f@7@YAXXZ", "?f@7@YAXXZ" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *name = gb_undecorate (cases[i][0], FALSE);

      g_assert_cmpstr (name, ==, cases[i][1]);
    }
}

/* Nesting without end, and a name that doubles at each level, come back unchanged. */
static void
test_undecorate_limits (void)
{
  static const struct
  {
    const char *open;
    const char *close;
    guint depth;
  } cases[] = { { "PEA", "", 20000 }, { "V?$a@", "@@", 9000 }, { "V?$a@", "V1@@@", 50 } };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GString) text = g_string_new ("??$f@");
      g_autofree char *name = NULL;

      for (guint level = 0; level < cases[i].depth; level++)
        g_string_append (text, cases[i].open);
      g_string_append (text, "Vx@@");
      for (guint level = 0; level < cases[i].depth; level++)
        g_string_append (text, cases[i].close);
      name = gb_undecorate (g_string_append (text, "@@YAXXZ")->str, FALSE);
      g_assert_true (g_str_equal (name, text->str));
    }
}

/* A store whose stacks pass through five modules, with small.pdb beside it.  Two are one build. */
static GbDocument *
open_document (void)
{
  static const char *const modules[][3] = {
    { "C:\\a\\small.dll", "small.pdb", KEY },  { "C:\\b\\small.dll", "small.pdb", KEY },
    { "C:\\old.dll", "small.pdb", OTHER_KEY }, { "C:\\bare.dll", NULL, NULL },
    { "C:\\absent.dll", "absent.pdb", KEY },
  };
  g_autofree char *path = gb_test_path ("t.goldbar");
  g_autofree char *pdb = gb_test_path ("small.pdb");
  g_autoptr (GBytes) bytes = map_fixture ();
  g_autoptr (GbWriter) writer = gb_writer_new (path, NULL);

  g_assert_true (
      g_file_set_contents (pdb, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), NULL));
  for (guint i = 0; i < G_N_ELEMENTS (modules); i++)
    {
      GbModule module = { GB_MODULE_PE, gb_writer_string (writer, modules[i][0]),
                          gb_writer_string (writer, modules[i][1]),
                          gb_writer_string (writer, modules[i][2]) };

      gb_writer_stack (
          writer, 0,
          gb_writer_location (writer, gb_writer_module (writer, &module), 0x1000, i == 0));
    }
  g_assert_true (gb_writer_finish (writer, NULL));
  return gb_document_open (path, NULL, NULL, NULL);
}

static void
assert_statuses (GPtrArray *statuses, const char *expected)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < statuses->len; i++)
    {
      const GbModuleStatus *status = statuses->pdata[i];

      g_string_append_printf (text, "%s %s %u/%u %u;", status->module,
                              gb_symbols_state_get_title (status->state), status->n_named,
                              status->n_addresses, g_strv_length (status->places));
    }
  g_assert_cmpstr (text->str, ==, expected);
  g_ptr_array_unref (statuses);
}

static void
test_statuses (void)
{
  g_autoptr (GbDocument) document = open_document ();
  g_autofree char *path = gb_test_path ("nowhere");

  assert_statuses (gb_symbolize_list_modules (document),
                   "absent.dll Not loaded 0/1 0;bare.dll No PDB named 0/1 0;"
                   "old.dll Not loaded 0/1 0;small.dll Not loaded 0/2 0;");

  /* 0x1000 starts Main and its section, so as a return address it belongs to no function. */
  assert_statuses (gb_symbolize_load (document, path, NULL, NULL, NULL),
                   "absent.dll Not found 0/1 2;bare.dll No PDB named 0/1 0;"
                   "old.dll Wrong build 0/1 2;small.dll Loaded 1/2 1;");
  assert_statuses (gb_symbolize_list_modules (document),
                   "absent.dll Not loaded 0/1 0;bare.dll No PDB named 0/1 0;"
                   "old.dll Not loaded 0/1 0;small.dll Loaded 1/2 0;");
}

typedef struct
{
  GSocketListener *listener;
  GCancellable *cancellable;
} Staller;

/* Cancels once a download has begun, and returns the connection, which it never answers. */
static gpointer
stall (gpointer data)
{
  Staller *staller = data;
  GSocket *connection = g_socket_listener_accept_socket (staller->listener, NULL, NULL, NULL);

  g_cancellable_cancel (staller->cancellable);
  return connection;
}

static void
test_cancel_download (void)
{
  g_autoptr (GbDocument) document = open_document ();
  g_autoptr (GSocketAddress) any_port = g_inet_socket_address_new_from_string ("127.0.0.1", 0);
  g_autoptr (GSocketAddress) address = NULL;
  g_autoptr (GSocketListener) listener = g_socket_listener_new ();
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;
  g_autoptr (GArray) kept = NULL;
  g_autofree char *url = NULL;
  Staller staller = { listener, cancellable };
  GThread *thread;

  g_assert_true (g_socket_listener_add_address (listener, any_port, G_SOCKET_TYPE_STREAM,
                                                G_SOCKET_PROTOCOL_TCP, NULL, &address, NULL));
  url = g_strdup_printf ("http://127.0.0.1:%u",
                         g_inet_socket_address_get_port (G_INET_SOCKET_ADDRESS (address)));
  thread = g_thread_new ("stall", stall, &staller);
  g_assert_null (gb_symbolize_load (document, url, NULL, cancellable, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_object_unref (g_thread_join (thread));

  kept = gb_document_dup_symbols (document);
  g_assert_cmpuint (kept->len, ==, 1);
}

static void
test_saved_paths (void)
{
  const char *paths[] = { "/my symbols", "cache*/a;/b", NULL };
  g_autofree char *joined = NULL;

  g_assert_true (gb_symbolize_save_paths (paths, NULL));
  joined = gb_symbolize_dup_path ("/first");
  g_assert_cmpstr (joined, ==, "/first;/my symbols;cache*/a;/b;/last");
}

/* As "https://$HOST" gives if the variable is unset.  The PDB's name would become the host. */
static void
test_url_without_host (void)
{
  g_autoptr (GPtrArray) places = gb_symbol_path_parse ("http://;srv*/kept*HTTPS:///;http:///pdbs");

  g_assert_cmpuint (places->len, ==, 4);
  for (guint i = 0; i < places->len; i++)
    g_assert_null (((GbSymbolPlace *) places->pdata[i])->cache);
}

int
main (int argc, char **argv)
{
  g_setenv ("no_proxy", "127.0.0.1", TRUE);
  g_setenv ("GOLDBAR_SYMBOL_TIMEOUT", "86400", TRUE); /* so that only cancelling ends a download */
  g_setenv ("_NT_SYMBOL_PATH", "/last", TRUE);
  gb_test_init (&argc, &argv);
  g_test_add_func ("/pdb/lines", test_lines);
  g_test_add_func ("/pdb/damage", test_damage);
  g_test_add_func ("/pdb/undecorate", test_undecorate);
  g_test_add_func ("/pdb/undecorate-limits", test_undecorate_limits);
  g_test_add_func ("/pdb/statuses", test_statuses);
  g_test_add_func ("/pdb/cancel-download", test_cancel_download);
  g_test_add_func ("/pdb/saved-paths", test_saved_paths);
  g_test_add_func ("/pdb/url-without-host", test_url_without_host);
  return g_test_run ();
}
