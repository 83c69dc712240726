/* gb-rules.c: the files that classify a trace's stacks. */
#include "ui/window/gb-rules.h"

#include "settings/gb-suppressions.h"

#define GROUP "rules"

void
gb_rules_add (GStrv *list, const char *path)
{
  g_autofree char *absolute = g_str_equal (path, GB_SUPPRESSIONS_BUILTIN)
                                  ? g_strdup (path)
                                  : g_canonicalize_filename (path, NULL);
  guint n = *list != NULL ? g_strv_length (*list) : 0;

  if (n > 0 && g_strv_contains ((const char *const *) *list, absolute))
    return;
  *list = g_renew (char *, *list, n + 2);
  (*list)[n] = g_steal_pointer (&absolute);
  (*list)[n + 1] = NULL;
}

void
gb_rules_copy (GbViewOptions *self, const GbViewOptions *source)
{
  gb_view_options_clear (self);
  self->symbols = g_strdupv (source->symbols);
  self->profile = source->profile != NULL ? g_canonicalize_filename (source->profile, NULL) : NULL;
  for (GStrv path = source->stack_tags; path != NULL && *path != NULL; path++)
    gb_rules_add (&self->stack_tags, *path);
  for (GStrv path = source->suppressions; path != NULL && *path != NULL; path++)
    gb_rules_add (&self->suppressions, *path);
}

/* A key file holds only UTF-8, and a path is any bytes. */
static void
save_paths (GKeyFile *state, const char *key, char *const *paths)
{
  g_autoptr (GPtrArray) escaped = g_ptr_array_new_with_free_func (g_free);

  for (; paths != NULL && *paths != NULL; paths++)
    g_ptr_array_add (escaped, g_uri_escape_string (*paths, "/", FALSE));
  if (escaped->len > 0)
    g_key_file_set_string_list (state, GROUP, key, (const char *const *) escaped->pdata,
                                escaped->len);
}

static GStrv
load_paths (GKeyFile *state, const char *key)
{
  g_auto (GStrv) escaped = g_key_file_get_string_list (state, GROUP, key, NULL, NULL);
  GStrv paths = NULL;

  for (guint i = 0; escaped != NULL && escaped[i] != NULL; i++)
    {
      g_autofree char *path = g_uri_unescape_string (escaped[i], NULL);

      if (path != NULL)
        gb_rules_add (&paths, path);
    }
  return paths;
}

void
gb_rules_save (const GbViewOptions *self, GKeyFile *state)
{
  save_paths (state, "stack-tags", self->stack_tags);
  save_paths (state, "suppressions", self->suppressions);
  save_paths (state, "profile", (char *[]){ self->profile, NULL });
}

void
gb_rules_load (GbViewOptions *self, GKeyFile *state)
{
  g_auto (GStrv) profile = load_paths (state, "profile");

  gb_view_options_clear (self);
  self->stack_tags = load_paths (state, "stack-tags");
  self->suppressions = load_paths (state, "suppressions");
  self->profile = profile != NULL ? g_strdup (profile[0]) : NULL;
}

static void
describe_paths (GString *text, const char *kind, char *const *paths)
{
  for (guint i = 0; paths != NULL && paths[i] != NULL; i++)
    {
      g_autofree char *name = g_filename_display_basename (paths[i]);

      if (i == 0)
        g_string_append_printf (text, "%s%s %s", text->len > 0 ? "  ·  " : "", kind, name);
      else
        g_string_append_printf (text, ", %s", name);
    }
}

char *
gb_rules_describe (const GbViewOptions *self)
{
  GString *text = g_string_new (NULL);

  describe_paths (text, _ ("Stack tags:"),
                  self->stack_tags != NULL ? self->stack_tags : (char *[]){ self->profile, NULL });
  describe_paths (text, _ ("Suppressions:"), self->suppressions);
  return g_string_free (text, FALSE);
}
