/* gb-owners.c: whose code a frame is.
 *
 * The built-in patterns of each heading are compiled into one expression, once for the process.
 */
#include "analysis/trace/gb-owners.h"

#include "analysis/schema/gb-names.h"
#include "base/gb-path.h"
#include "gb-blame-resources.h"

#define LONGEST_MATCHED 1024 /* bounds the backtracking on a hostile path */

typedef enum
{
  PART_FUNCTION,
  PART_FILE,
  PART_MODULE,
  N_PARTS
} Part;

typedef struct
{
  GRegex *patterns[N_PARTS][GB_OWNER_MINE];
} Rules;

/* What the rules and the user say of one function, file or module.  The user may say nothing: 0. */
typedef struct
{
  GbOwner built_in;
  GbOwner user;
} Opinion;

struct GbOwners
{
  const char *const *mine;
  const char *const *not_mine;
  GHashTable *opinions[N_PARTS];
};

/* ---- The built-in rules */

static void
append_pattern (GString *out, const char *pattern)
{
  static const char *const meanings[] = {
    ['*'] = ".*", ['?'] = ".", ['{'] = "(?:", [','] = "|", ['}'] = ")", ['/'] = "[/\\\\]",
  };

  for (const guchar *at = (const guchar *) pattern; *at != '\0'; at++)
    if (*at < G_N_ELEMENTS (meanings) && meanings[*at] != NULL)
      g_string_append (out, meanings[*at]);
    else
      g_string_append_c (g_ascii_isalnum (*at) ? out : g_string_append_c (out, '\\'), *at);
}

/* The patterns under @heading as one expression, or NULL if there are none. */
static GRegex *
compile_section (GStrv lines, const char *heading, GRegexCompileFlags flags)
{
  g_autoptr (GString) source = g_string_new (NULL);
  g_autoptr (GError) error = NULL;
  gboolean is_inside = FALSE;
  GRegex *regex;

  for (; *lines != NULL; lines++)
    if (**lines == '[')
      is_inside = g_str_equal (*lines, heading);
    else if (is_inside && **lines != '\0' && **lines != '#')
      append_pattern (g_string_append (source, source->len > 0 ? "|" : "^(?:"), *lines);
  if (source->len == 0)
    return NULL;
  regex = g_regex_new (g_string_append (source, ")$")->str, flags | G_REGEX_RAW, 0, &error);
  g_assert_no_error (error);
  return regex;
}

static const Rules *
get_rules (void)
{
  static const char *const parts[] = { "function", "file", "module" };
  static const char *const owners[] = {
    [GB_OWNER_WRAPPER] = "wrapper",     [GB_OWNER_START_UP] = "start-up",
    [GB_OWNER_STANDARD] = "standard",   [GB_OWNER_PLATFORM] = "platform",
    [GB_OWNER_INSTALLED] = "installed",
  };
  static Rules rules;
  static gsize is_loaded;

  if (g_once_init_enter (&is_loaded))
    {
      g_autoptr (GBytes) bytes = g_resource_lookup_data (
          gb_blame_get_resource (), "/org/goldbar/blame/owners.rules", 0, NULL);
      g_auto (GStrv) lines = g_strsplit (g_bytes_get_data (bytes, NULL), "\n", -1);

      for (Part part = 0; part < N_PARTS; part++)
        for (GbOwner owner = GB_OWNER_WRAPPER; owner < GB_OWNER_MINE; owner++)
          {
            g_autofree char *heading = g_strdup_printf ("[%s %s]", owners[owner], parts[part]);

            rules.patterns[part][owner] =
                compile_section (lines, heading, part == PART_FUNCTION ? 0 : G_REGEX_CASELESS);
          }
      g_once_init_leave (&is_loaded, 1);
    }
  return &rules;
}

static GbOwner
ask_rules (Part part, const char *text)
{
  GRegex *const *patterns = get_rules ()->patterns[part];
  GbOwner owner = GB_OWNER_WRAPPER;

  while (owner < GB_OWNER_MINE
         && !(patterns[owner] != NULL
              && g_regex_match_full (patterns[owner], text, strnlen (text, LONGEST_MATCHED), 0, 0,
                                     NULL, NULL)))
    owner++;
  return owner;
}

/* The short name without its template marks, or a suffix such as ".part.0". */
static char *
dup_bare_name (const char *function)
{
  g_autofree char *name = gb_shorten_function (function);
  GString *bare = g_string_new (name);
  static const char *const suffixes[] = { ".part.", ".isra.",     ".constprop.",
                                          ".cold",  ".lto_priv.", ".llvm." };

  for (char *mark = bare->str; (mark = strstr (mark, "<…>")) != NULL;)
    g_string_erase (bare, mark - bare->str, strlen ("<…>"));
  for (guint i = 0; i < G_N_ELEMENTS (suffixes); i++)
    if (strstr (bare->str, suffixes[i]) != NULL)
      g_string_truncate (bare, strstr (bare->str, suffixes[i]) - bare->str);
  return g_string_free (bare, FALSE);
}

/* ---- The user's patterns */

static gboolean
matches_between (const char *before, const char *pattern, const char *after, const char *text)
{
  g_autofree char *whole = g_strconcat (before, pattern, after, NULL);

  return g_pattern_match_simple (whole, text);
}

static gboolean
matches_function (const char *pattern, const char *function)
{
  g_autofree char *brief = gb_shorten_function (function);
  g_autofree char *bare = dup_bare_name (function);

  /* A * in a full name is a pointer, and a pattern that met parameters would blame their users. */
  return g_str_equal (pattern, function) || g_pattern_match_simple (pattern, brief)
         || g_pattern_match_simple (pattern, bare) || matches_between ("", pattern, "::*", bare);
}

static gboolean
matches_path (const char *pattern, const char *path)
{
  g_autofree char *slashed = g_strdelimit (g_strconcat ("/", path, NULL), "\\", '/');
  g_autofree char *wanted = g_strdelimit (g_strdup (pattern), "\\", '/');

  if (strchr (wanted, '/') == NULL)
    return g_pattern_match_simple (wanted, gb_base_name (path));
  return matches_between ("*/", wanted, g_str_has_suffix (wanted, "/") ? "*" : "", slashed)
         || matches_between ("*/", wanted, "/*", slashed);
}

static gboolean
any_matches (const char *const *patterns, Part part, const char *text)
{
  for (; patterns != NULL && *patterns != NULL; patterns++)
    if ((part == PART_FUNCTION ? matches_function : matches_path) (*patterns, text))
      return TRUE;
  return FALSE;
}

static gboolean
is_label_in (const char *const *patterns, const GbFrameInfo *frame)
{
  for (; patterns != NULL && *patterns != NULL && frame->label != NULL; patterns++)
    if (strchr (*patterns, '!') != NULL && matches_function (*patterns, frame->label))
      return TRUE;
  return FALSE;
}

gboolean
gb_owners_pattern_matches (const char *pattern, const GbFrameInfo *frame)
{
  const char *module = frame->module_path ?: frame->module;

  return is_label_in ((const char *[]){ pattern, NULL }, frame)
         || (frame->function != NULL && matches_function (pattern, frame->function))
         || (frame->file != NULL && matches_path (pattern, frame->file))
         || (module != NULL && matches_path (pattern, module));
}

/* ---- Both */

GbOwners *
gb_owners_new (const char *const *mine, const char *const *not_mine)
{
  GbOwners *self = g_new (GbOwners, 1);

  *self = (GbOwners){ mine, not_mine };
  for (Part part = 0; part < N_PARTS; part++)
    self->opinions[part] = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  return self;
}

void
gb_owners_free (GbOwners *self)
{
  for (Part part = 0; part < N_PARTS; part++)
    g_hash_table_unref (self->opinions[part]);
  g_free (self);
}

static Opinion
consult (GbOwners *self, Part part, const char *text)
{
  g_autofree char *bare = NULL;
  Opinion *opinion;

  if (text == NULL)
    return (Opinion){ GB_OWNER_MINE };
  if ((opinion = g_hash_table_lookup (self->opinions[part], text)) != NULL)
    return *opinion;

  opinion = g_new0 (Opinion, 1);
  opinion->built_in = ask_rules (part, part == PART_FUNCTION ? bare = dup_bare_name (text) : text);
  if (part == PART_MODULE)
    opinion->built_in = MIN (opinion->built_in, ask_rules (part, gb_base_name (text)));
  if (any_matches (self->not_mine, part, text))
    opinion->user = GB_OWNER_STANDARD;
  else if (any_matches (self->mine, part, text))
    opinion->user = GB_OWNER_MINE;
  g_hash_table_insert (self->opinions[part], (gpointer) text, opinion);
  return *opinion;
}

gboolean
gb_frame_has_name (const GbFrameInfo *frame)
{
  const char *name = frame->function;

  return name != NULL && !g_str_has_prefix (name + (*name == '+'), "0x") && *name != '['
         && name[strspn (name, "?")] != '\0';
}

/* The narrower a user's pattern, the more it overrules: claiming a module does not claim the
 * templates and wrappers that were compiled into it. */
GbOwner
gb_owners_judge (GbOwners *self, const GbFrameInfo *frame)
{
  gboolean has_name = gb_frame_has_name (frame);
  Opinion function = consult (self, PART_FUNCTION, has_name ? frame->function : NULL);
  Opinion file = consult (self, PART_FILE, frame->file);
  Opinion module = consult (self, PART_MODULE, frame->module_path ?: frame->module);
  GbOwner source = MIN (function.built_in, file.built_in);

  if (is_label_in (self->not_mine, frame))
    return GB_OWNER_STANDARD;
  if (is_label_in (self->mine, frame))
    return GB_OWNER_MINE;
  if (function.user != 0)
    return function.user;
  if (function.built_in < GB_OWNER_STANDARD)
    return function.built_in;
  if (file.user != 0)
    return file.user;
  if (module.user != 0)
    return MIN (source, module.user);
  if (!has_name && frame->module_path == NULL)
    return GB_OWNER_START_UP;
  return MIN (source, module.built_in);
}
