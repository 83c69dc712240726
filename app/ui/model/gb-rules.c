/* gb-rules.c: the files that classify a trace's stacks. */
#include "ui/model/gb-rules.h"

#include "settings/gb-suppressions.h"

#define GROUP "rules"

static void
add_text (GStrv *list, const char *text)
{
  guint n = *list != NULL ? g_strv_length (*list) : 0;

  if (n > 0 && g_strv_contains ((const char *const *) *list, text))
    return;
  *list = g_renew (char *, *list, n + 2);
  (*list)[n] = g_strdup (text);
  (*list)[n + 1] = NULL;
}

void
gb_rules_add (GStrv *list, const char *path)
{
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);

  add_text (list, g_str_equal (path, GB_SUPPRESSIONS_BUILTIN) ? path : absolute);
}

void
gb_rules_set_owner (GbViewOptions *self, const char *frame, gboolean is_mine)
{
  GStrv *other = is_mine ? &self->not_mine : &self->mine;
  g_auto (GStrv) old = g_steal_pointer (other);

  for (guint i = 0; old != NULL && old[i] != NULL; i++)
    if (!g_str_equal (old[i], frame))
      add_text (other, old[i]);
  add_text (is_mine ? &self->mine : &self->not_mine, frame);
}

void
gb_rules_copy (GbViewOptions *self, const GbViewOptions *source)
{
  gb_view_options_clear (self);
  self->symbols = g_strdupv (source->symbols);
  self->mine = g_strdupv (source->mine);
  self->not_mine = g_strdupv (source->not_mine);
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
        add_text (&paths, path);
    }
  return paths;
}

void
gb_rules_save (const GbViewOptions *self, GKeyFile *state)
{
  save_paths (state, "stack-tags", self->stack_tags);
  save_paths (state, "suppressions", self->suppressions);
  save_paths (state, "mine", self->mine);
  save_paths (state, "not-mine", self->not_mine);
  save_paths (state, "profile", (char *[]){ self->profile, NULL });
}

void
gb_rules_load (GbViewOptions *self, GKeyFile *state)
{
  g_auto (GStrv) profile = load_paths (state, "profile");

  gb_view_options_clear (self);
  self->stack_tags = load_paths (state, "stack-tags");
  self->suppressions = load_paths (state, "suppressions");
  self->mine = load_paths (state, "mine");
  self->not_mine = load_paths (state, "not-mine");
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
  guint n_owners;

  describe_paths (text, _ ("Stack tags:"),
                  self->stack_tags != NULL ? self->stack_tags : (char *[]){ self->profile, NULL });
  describe_paths (text, _ ("Suppressions:"), self->suppressions);
  n_owners = (self->mine != NULL ? g_strv_length (self->mine) : 0)
             + (self->not_mine != NULL ? g_strv_length (self->not_mine) : 0);
  if (n_owners > 0)
    g_string_append_printf (g_string_append (text, text->len > 0 ? " · " : ""),
                            ngettext ("%u rule of blame", "%u rules of blame", n_owners), n_owners);
  return g_string_free (text, FALSE);
}
