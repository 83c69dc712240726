/* gb-pdb-finder.c: the search for the PDBs of one trace.
 *
 * Every candidate, wherever it came from, must have the right GUID and age and read to its end; one
 * that does not is noted and the search goes on.  Only a download that passed is written, as
 * CACHE/NAME/KEY/NAME, where NAME is one path component and KEY is hex.
 */
#include "symbols/gb-pdb-finder.h"

#include "base/gb-path.h"
#include "symbols/gb-files.h"
#include "symbols/gb-http.h"
#include "symbols/gb-symbol-path.h"
#include "symbols/gb-unpack.h"
#include "symbols/pdb/gb-pdb.h"

#include <string.h>

#define GUID_DIGITS 32
#define POINTER_FILE "file.ptr"
#define POINTER_LIMIT 4096

struct GbPdbFinder
{
  char *trace_path;
  GPtrArray *places;    /* GbSymbolPlace */
  GHashTable *names;    /* in lower case, plain and packed */
  GHashTable *listings; /* a folder to a table of lower-case names to lists of real ones */
  GPtrArray *members;   /* GbArchiveMember; NULL until the trace has been tried as an archive */
  GError *archive_error;
  GbHttp *http;
};

/* The search for one PDB. */
typedef struct
{
  GbPdbFinder *finder;
  const GbLookup *lookup;
  const char *name;
  char *packed_name; /* "game.pd_" */
  char *key;
  GbPdbReport report;
  GPtrArray *places;
} Hunt;

const char *
gb_pdb_check_identity (const char *debug_name, const char *key)
{
  const char *name = debug_name ? gb_base_name (debug_name) : "";

  if (!gb_is_hex (key, GUID_DIGITS + 1, GUID_DIGITS + 8) || name[strspn (name, ".")] == '\0'
      || strlen (name) > NAME_MAX)
    return NULL;
  for (const char *c = name; *c != '\0'; c++)
    if (g_ascii_iscntrl (*c))
      return NULL;
  return name;
}

static char *
dup_packed_name (const char *name)
{
  const char *last = g_utf8_prev_char (name + strlen (name));

  return g_strdup_printf ("%.*s_", (int) (last - name), name);
}

/* A large store has a level for the first two letters. */
static char *
dup_tier (const char *name)
{
  return g_utf8_substring (name, 0, MIN (g_utf8_strlen (name, -1), 2));
}

static char *
dup_lower (const char *name)
{
  g_autofree char *valid = g_utf8_make_valid (name, -1);

  return g_utf8_strdown (valid, -1);
}

GbPdbFinder *
gb_pdb_finder_new (const char *trace_path, const char *symbol_path, const char *const *names)
{
  GbPdbFinder *self = g_new0 (GbPdbFinder, 1);

  self->trace_path = g_canonicalize_filename (trace_path, NULL);
  self->http = gb_http_new ();
  self->places = gb_symbol_path_parse (symbol_path);
  self->names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->listings =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_hash_table_unref);
  for (; *names != NULL; names++)
    {
      char *lower = dup_lower (*names);

      g_hash_table_add (self->names, dup_packed_name (lower));
      g_hash_table_add (self->names, lower);
    }
  return self;
}

void
gb_pdb_finder_free (GbPdbFinder *self)
{
  g_free (self->trace_path);
  gb_http_free (self->http);
  g_ptr_array_unref (self->places);
  g_hash_table_unref (self->names);
  g_hash_table_unref (self->listings);
  g_clear_pointer (&self->members, g_ptr_array_unref);
  g_clear_error (&self->archive_error);
  g_free (self);
}

static gboolean
is_over (const Hunt *hunt)
{
  return hunt->report.outcome == GB_PDB_USED
         || g_cancellable_is_cancelled (hunt->lookup->cancellable);
}

static void
note (Hunt *hunt, const char *place, GbPdbOutcome outcome, const char *text)
{
  g_autofree char *raw = g_strdup_printf ("%s: %s", place, text);
  char *line = g_utf8_make_valid (raw, -1);

  g_ptr_array_add (hunt->places, line);
  if (outcome > hunt->report.outcome)
    {
      g_free (hunt->report.reason);
      hunt->report.reason = g_strdup (line);
      hunt->report.outcome = outcome;
    }
}

static void
note_other_build (Hunt *hunt, const char *place, const char *key)
{
  g_autofree char *text = NULL;

  if (strncmp (key, hunt->key, GUID_DIGITS) != 0)
    text = g_strdup_printf (_ ("Its GUID is %.32s, but the trace needs %.32s"), key, hunt->key);
  else
    text = g_strdup_printf (_ ("Its age is %s, but the trace needs %s"), key + GUID_DIGITS,
                            hunt->key + GUID_DIGITS);
  note (hunt, place, GB_PDB_OTHER_BUILD, text);
}

/* Returns the PDB in @bytes, unpacked, if it was used. */
static GBytes *
try_bytes (Hunt *hunt, const char *place, GBytes *bytes)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) pdb = gb_unpack_if_cabinet (bytes, hunt->lookup->cancellable, &error);
  g_autofree char *key = pdb ? gb_pdb_dup_key (pdb, &error) : NULL;

  if (key != NULL && strcmp (key, hunt->key) != 0)
    note_other_build (hunt, place, key);
  else if (key == NULL || !gb_pdb_resolve (pdb, hunt->lookup, &error))
    note (hunt, place, GB_PDB_UNUSABLE, error->message);
  else
    {
      note (hunt, place, GB_PDB_USED, _ ("Loaded"));
      return g_steal_pointer (&pdb);
    }
  return NULL;
}

static void
try_file (Hunt *hunt, const char *path)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) bytes = gb_map_regular (path, &error);

  if (bytes == NULL)
    note (hunt, path, GB_PDB_UNUSABLE, error->message);
  else
    g_bytes_unref (try_bytes (hunt, path, bytes));
}

/* A store may hold "PATH:where" in place of the PDB, or "MSG:why not". */
static void
try_pointer (Hunt *hunt, const char *path)
{
  g_autoptr (GBytes) bytes = gb_map_regular (path, NULL);
  gsize size = bytes ? MIN (g_bytes_get_size (bytes), POINTER_LIMIT) : 0;
  g_autofree char *text = g_strndup (size ? g_bytes_get_data (bytes, NULL) : "", size);
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);
  g_autofree char *folder = g_path_get_dirname (absolute);
  g_autofree char *target = NULL;

  g_strstrip (g_strdelimit (text, "\\", '/'));
  if (!g_str_has_prefix (text, "PATH:"))
    {
      note (hunt, path, GB_PDB_ABSENT, _ ("It points to no file"));
      return;
    }
  target = g_canonicalize_filename (g_strchug (text + strlen ("PATH:")), folder);
  try_file (hunt, target);
}

/* The names in @folder that equal @name but for case, or NULL. */
static GPtrArray *
list_spellings (GbPdbFinder *self, const char *folder, const char *name)
{
  GHashTable *listing = g_hash_table_lookup (self->listings, folder);
  g_autofree char *wanted = dup_lower (name);

  if (listing == NULL)
    {
      g_autoptr (GDir) entries = g_dir_open (folder, 0, NULL);

      listing = g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                       (GDestroyNotify) g_ptr_array_unref);
      g_hash_table_insert (self->listings, g_strdup (folder), listing);
      for (const char *entry; entries != NULL && (entry = g_dir_read_name (entries)) != NULL;)
        {
          g_autofree char *lower = dup_lower (entry);
          GPtrArray *spellings = g_hash_table_lookup (listing, lower);

          if (spellings == NULL)
            {
              spellings = g_ptr_array_new_with_free_func (g_free);
              g_hash_table_insert (listing, g_steal_pointer (&lower), spellings);
            }
          g_ptr_array_add (spellings, g_strdup (entry));
        }
    }
  return g_hash_table_lookup (listing, wanted);
}

/* Tries every file below @folder whose path is @parts, in any letter case. */
static void
try_layout (Hunt *hunt, const char *folder, const char *const *parts)
{
  GPtrArray *spellings = is_over (hunt) ? NULL : list_spellings (hunt->finder, folder, parts[0]);

  for (guint i = 0; spellings != NULL && i < spellings->len && !is_over (hunt); i++)
    {
      g_autofree char *path = g_build_filename (folder, spellings->pdata[i], NULL);

      if (parts[1] != NULL)
        try_layout (hunt, path, parts + 1);
      else if (strcmp (parts[0], POINTER_FILE) == 0)
        try_pointer (hunt, path);
      else if (!g_file_test (path, G_FILE_TEST_IS_DIR))
        try_file (hunt, path);
    }
}

static void
try_folder (Hunt *hunt, const char *folder)
{
  g_autofree char *tier = dup_tier (hunt->name);
  const char *files[] = { hunt->name, hunt->packed_name, POINTER_FILE };
  guint n_noted = hunt->places->len;

  for (guint i = 0; i < G_N_ELEMENTS (files); i++)
    {
      const char *parts[] = { tier, hunt->name, hunt->key, files[i], NULL };

      try_layout (hunt, folder, parts + 1);
      try_layout (hunt, folder, parts);
      if (i < 2)
        try_layout (hunt, folder, parts + 3);
    }
  if (hunt->places->len == n_noted && !is_over (hunt))
    note (hunt, folder, GB_PDB_ABSENT,
          g_file_test (folder, G_FILE_TEST_IS_DIR) ? _ ("Not found") : _ ("No such folder"));
}

/* The trace's own folder, and those in it where recorders leave symbols. */
static void
try_beside (Hunt *hunt)
{
  const char *path = hunt->finder->trace_path;
  g_autofree char *folder =
      g_file_test (path, G_FILE_TEST_IS_DIR) ? g_strdup (path) : g_path_get_dirname (path);
  g_autofree char *trace = g_path_get_basename (path);
  g_autofree char *ngen = g_strconcat (trace, ".ngenpdb", NULL);
  const char *children[] = { "symbols", ngen };

  try_folder (hunt, folder);
  for (guint i = 0; i < G_N_ELEMENTS (children); i++)
    {
      GPtrArray *spellings = list_spellings (hunt->finder, folder, children[i]);

      for (guint j = 0; spellings != NULL && j < spellings->len; j++)
        {
          g_autofree char *child = g_build_filename (folder, spellings->pdata[j], NULL);

          try_folder (hunt, child);
        }
    }
}

static void
try_archive (Hunt *hunt)
{
  GbPdbFinder *finder = hunt->finder;
  g_autofree char *name = dup_lower (hunt->name);
  g_autofree char *packed_name = dup_lower (hunt->packed_name);
  guint n_noted = hunt->places->len;

  if (finder->members == NULL)
    {
      finder->members = g_ptr_array_new_with_free_func (gb_archive_member_free);
      gb_unpack_members (finder->trace_path, finder->names, finder->members,
                         hunt->lookup->cancellable, &finder->archive_error);
    }
  for (guint i = 0; i < finder->members->len && !is_over (hunt); i++)
    {
      const GbArchiveMember *member = finder->members->pdata[i];
      g_autofree char *lower = dup_lower (gb_base_name (member->path));
      g_autofree char *place = g_strdup_printf ("%s (%s)", finder->trace_path, member->path);

      if (strcmp (lower, name) == 0 || strcmp (lower, packed_name) == 0)
        g_bytes_unref (try_bytes (hunt, place, member->bytes));
    }

  if (hunt->places->len == n_noted
      && !g_error_matches (finder->archive_error, GB_ERROR, GB_ERROR_FORMAT))
    note (hunt, finder->trace_path, GB_PDB_ABSENT,
          finder->archive_error ? finder->archive_error->message : _ ("Not found"));
}

static gboolean
save (Hunt *hunt, const char *cache, GBytes *pdb)
{
  g_autofree char *folder = g_build_filename (cache, hunt->name, hunt->key, NULL);
  g_autofree char *path = g_build_filename (folder, hunt->name, NULL);

  return g_mkdir_with_parents (folder, 0777) == 0
         && g_file_set_contents (path, g_bytes_get_data (pdb, NULL), g_bytes_get_size (pdb), NULL);
}

/* @url without its user and password. */
static char *
dup_shown_url (const char *url)
{
  const char *host = strchr (url, '/') + 2;
  const char *at = g_strrstr_len (host, strcspn (host, "/"), "@");

  return g_strdup_printf ("%.*s%s", (int) (host - url), url, at ? at + 1 : host);
}

static void
try_url (Hunt *hunt, GbSymbolPlace *server, const char *url)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) bytes =
      gb_http_get (hunt->finder->http, url, hunt->lookup->cancellable, &error);
  g_autofree char *shown = dup_shown_url (url);
  g_autoptr (GBytes) pdb = bytes ? try_bytes (hunt, shown, bytes) : NULL;

  if (bytes == NULL)
    {
      gboolean absent = g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND);

      server->unreachable = g_error_matches (error, GB_ERROR, GB_ERROR_UNAVAILABLE);
      note (hunt, shown, absent ? GB_PDB_ABSENT : GB_PDB_UNUSABLE, error->message);
    }
  else if (pdb != NULL && !save (hunt, server->cache, pdb))
    note (hunt, server->cache, GB_PDB_ABSENT, _ ("The download could not be kept here"));
}

static void
try_store (Hunt *hunt, GbSymbolPlace *server, guint n_tiers)
{
  g_autofree char *letters = dup_tier (hunt->name);
  g_autofree char *tier = g_uri_escape_string (letters, NULL, FALSE);
  g_autofree char *name = g_uri_escape_string (hunt->name, NULL, FALSE);
  g_autofree char *packed_name = g_uri_escape_string (hunt->packed_name, NULL, FALSE);
  g_autofree char *folder = n_tiers == 2 ? g_strjoin ("/", tier, name, NULL) : g_strdup (name);
  g_autofree char *plain = g_strjoin ("/", folder, hunt->key, name, NULL);
  g_autofree char *packed = g_strjoin ("/", folder, hunt->key, packed_name, NULL);
  g_autofree char *lower = g_ascii_strdown (plain, -1); /* for servers that mind case */
  const char *paths[] = { plain, packed, strcmp (lower, plain) != 0 ? lower : NULL, NULL };

  /* As a step of a path, ".." would lead out of the store. */
  if (n_tiers == 2 && strcmp (tier, "..") == 0)
    return;
  for (guint i = 0; paths[i] != NULL && !server->unreachable && !is_over (hunt); i++)
    {
      g_autofree char *url = g_strjoin ("/", server->location, paths[i], NULL);

      try_url (hunt, server, url);
      if (hunt->report.outcome == GB_PDB_USED)
        server->n_tiers = n_tiers;
    }
}

/* Once a server has had a file, it is asked only in that layout. */
static void
try_server (Hunt *hunt, GbSymbolPlace *server)
{
  if (server->unreachable)
    {
      g_autofree char *shown = dup_shown_url (server->location);

      note (hunt, shown, GB_PDB_ABSENT, _ ("Not asked, since it failed before"));
    }
  for (guint n_tiers = 1; n_tiers <= 2; n_tiers++)
    if (server->n_tiers == 0 || server->n_tiers == n_tiers)
      try_store (hunt, server, n_tiers);
}

GbPdbReport
gb_pdb_finder_resolve (GbPdbFinder *self, const char *name, const char *key, const GbLookup *lookup)
{
  g_autofree char *packed_name = dup_packed_name (name);
  g_autofree char *upper_key = g_ascii_strup (key, -1);
  Hunt hunt = { self, lookup, name, packed_name, upper_key, .places = g_ptr_array_new () };

  try_beside (&hunt);
  if (!is_over (&hunt))
    try_archive (&hunt);
  for (guint i = 0; i < self->places->len && !is_over (&hunt); i++)
    {
      GbSymbolPlace *place = self->places->pdata[i];

      if (place->cache != NULL)
        try_server (&hunt, place);
      else
        try_folder (&hunt, place->location);
    }
  g_ptr_array_add (hunt.places, NULL);
  hunt.report.places = (GStrv) g_ptr_array_free (hunt.places, FALSE);
  return hunt.report;
}
