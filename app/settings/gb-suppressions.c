/* gb-suppressions.c: LeakSanitizer and heaptrack suppressions, as rules that excuse leaks.
 *
 * Patterns match exactly as in those tools, so that one file excuses the same leaks everywhere:
 * each literal piece takes its first occurrence, with no second try.
 */
#include "settings/gb-suppressions.h"

#include "settings/gb-settings-file.h"

#include <string.h>

#define PREFIX "leak:"

typedef struct
{
  GbStackRules base;
  GPtrArray *patterns;
} Suppressions;

/* Functions of glibc and GLib that keep memory for the life of the process. */
static const char *const builtin_patterns[] = {
  "__nss_module_allocate", "__gconv_read_conf",  "__new_exitfn",  "tzset_internal",
  "dl_open_worker",        "g_main_context_new", "g_thread_self",
};

static gboolean
occurs (const char *pattern, const char *text)
{
  gboolean anchored = *pattern == '^';

  if (text == NULL || *text == '\0')
    return FALSE;
  for (pattern += anchored; *pattern != '\0' && *pattern != '$'; anchored = FALSE)
    {
      gsize length = strcspn (pattern, "*$");
      const char *found =
          memmem (text, anchored ? strnlen (text, length) : strlen (text), pattern, length);

      if (found == NULL)
        return FALSE;
      text = found + length;
      pattern += length;
      if (*pattern == '*' && *++pattern == '$')
        return TRUE;
    }
  return *pattern != '$' || *text == '\0';
}

static guint
match (const GbStackRules *base, const GbFrameInfo *frame)
{
  const GPtrArray *patterns = ((const Suppressions *) base)->patterns;
  const char *module = frame->module_path ? frame->module_path : frame->module;

  for (guint i = 0; i < patterns->len; i++)
    if (occurs (patterns->pdata[i], frame->function) || occurs (patterns->pdata[i], module)
        || occurs (patterns->pdata[i], frame->file))
      return i + 1;
  return 0;
}

static void
clear (gpointer data)
{
  g_ptr_array_unref (((Suppressions *) data)->patterns);
}

static GbStackRules *
suppressions_new (void)
{
  Suppressions *self = g_atomic_rc_box_new0 (Suppressions);

  self->base = (GbStackRules){ .match = match, .clear = clear };
  self->patterns = g_ptr_array_new_with_free_func (g_free);
  return &self->base;
}

/* Changes @text.  Returns the number of the first line that is no rule, or 0. */
static guint
add_lines (Suppressions *self, char *text, const char *name, GPtrArray *notes)
{
  guint first_ignored = 0;
  char *line;

  for (guint number = 1; (line = strsep (&text, "\n")) != NULL; number++)
    {
      g_strstrip (line);
      if (*line == '\0' || *line == '#')
        continue;
      if (g_str_has_prefix (line, PREFIX) && line[strlen (PREFIX)] != '\0')
        {
          g_ptr_array_add (self->patterns, g_strchug (g_strdup (line + strlen (PREFIX))));
          continue;
        }
      gb_settings_note (notes, name, number, _ ("Ignored, since it is not “leak:PATTERN”"));
      first_ignored = first_ignored ? first_ignored : number;
    }
  return first_ignored;
}

static gboolean
add_file (Suppressions *self, GBytes *bytes, const char *name, GPtrArray *notes, GError **error)
{
  g_autofree char *text = gb_settings_decode (bytes, name, error);
  guint n_before = self->patterns->len;
  guint n_notes = notes ? notes->len : 0;
  guint ignored = text ? add_lines (self, text, name, notes) : 0;

  if (text != NULL && ignored == 0 && self->patterns->len == n_before)
    gb_settings_note (notes, name, 1, _ ("The file holds no rules"));
  if (ignored == 0 || self->patterns->len > n_before)
    return text != NULL;
  if (notes != NULL)
    g_ptr_array_set_size (notes, n_notes);
  return gb_settings_fail (error, name, ignored,
                           _ ("Expected “leak:PATTERN”; the file holds no such rule"));
}

static void
add_builtin (Suppressions *self, GbTrace *trace, GPtrArray *notes)
{
  g_autofree char *own = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (builtin_patterns); i++)
    g_ptr_array_add (self->patterns, g_strdup (builtin_patterns[i]));
  if (trace != NULL)
    own =
        g_strdup (gb_catalog_get_property (gb_trace_get_catalog (trace), GB_PROPERTY_SUPPRESSIONS));
  add_lines (self, own, _ ("The program's own suppressions"), notes);
}

GbStackRules *
gb_suppressions_load (const char *const *sources, GbTrace *trace, GPtrArray *notes, GError **error)
{
  g_autoptr (GbStackRules) rules = suppressions_new ();

  for (; *sources != NULL; sources++)
    {
      g_autoptr (GBytes) bytes = NULL;

      if (strcmp (*sources, GB_SUPPRESSIONS_BUILTIN) == 0)
        add_builtin ((Suppressions *) rules, trace, notes);
      else if ((bytes = gb_settings_read (*sources, error)) == NULL
               || !add_file ((Suppressions *) rules, bytes, *sources, notes, error))
        return NULL;
    }
  return g_steal_pointer (&rules);
}
