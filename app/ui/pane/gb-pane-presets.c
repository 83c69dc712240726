/* gb-pane-presets.c: choosing, saving and deleting a pane's presets. */
#include "document/options/gb-presets.h"
#include "ui/pane/gb-pane-private.h"

void
gb_pane_load_presets (GbPane *self)
{
  g_autoptr (GPtrArray) warnings = g_ptr_array_new_with_free_func (g_free);

  g_clear_pointer (&self->presets, g_ptr_array_unref);
  self->presets = gb_presets_list (self->home, warnings);
  for (guint i = 0; i < warnings->len; i++)
    gb_pane_say (self, "%s", (char *) warnings->pdata[i]);
}

static const GbView *
find_preset (GbPane *self, const char *name)
{
  for (guint i = 0; name != NULL && i < self->presets->len; i++)
    if (g_strcmp0 (((GbView *) self->presets->pdata[i])->name, name) == 0)
      return self->presets->pdata[i];
  return NULL;
}

static gboolean
holds (GStrv list, const char *text)
{
  return g_strv_contains ((const char *const *) list, text);
}

void
gb_pane_apply_preset (GbPane *self, const char *name)
{
  const GbView *old = find_preset (self, self->view->name);
  const GbView *preset = find_preset (self, name);
  GbView *view;

  if (preset == NULL)
    return;
  view = gb_view_copy (preset);
  view->range = self->view->range;

  /* The user's own filters say what is being looked into, whatever the columns. */
  for (GStrv filter = self->view->filters; view->table == self->view->table && *filter; filter++)
    if ((old == NULL || !holds (old->filters, *filter)) && !holds (view->filters, *filter))
      gb_view_add_filter (view, *filter);
  gb_pane_change (self, view);
}

char *
gb_pane_describe_preset (GbPane *self)
{
  const GbView *view = self->view;
  const GbView *preset = find_preset (self, view->name);

  if (view->name == NULL)
    return g_strdup (_ ("Custom"));
  if (preset == NULL
      || (g_strv_equal ((const char *const *) view->group, (const char *const *) preset->group)
          && g_strv_equal ((const char *const *) view->columns,
                           (const char *const *) preset->columns)))
    return g_strdup (view->name);
  return g_strdup_printf (_ ("%s (changed)"), view->name);
}

GMenuModel *
gb_pane_dup_preset_menu (GbPane *self)
{
  GMenu *menu = g_menu_new ();
  GMenu *built_in = gb_menu_add_section (menu);
  GMenu *own = gb_menu_add_section (menu);
  GMenu *commands = gb_menu_add_section (menu);

  g_menu_append (commands, _ ("_Save as Preset…"), "pane.save-preset");
  g_menu_append (commands, _ ("_Delete This Preset"), "pane.delete-preset");

  /* Another pane may have saved one. */
  gb_pane_load_presets (self);
  gb_pane_update_actions (self);
  for (guint i = 0; i < self->presets->len; i++)
    {
      const GbView *preset = self->presets->pdata[i];

      gb_menu_add_name (menu, gb_presets_is_users (preset) ? own : built_in, preset->name,
                        "pane.preset");
    }

  return G_MENU_MODEL (menu);
}

static gboolean
accept_name (GbPane *self, const char *text, guint *position, GError **error)
{
  g_autoptr (GbView) view = gb_view_copy (self->view);

  g_free (view->name);
  view->name = g_strstrip (g_strdup (text));
  if (view->name[0] == '\0')
    return gb_fail (error, GB_ERROR_USAGE, _ ("A preset needs a name"));
  if (!gb_presets_save (view, error))
    return FALSE;
  gb_pane_load_presets (self);
  gb_pane_say (self, _ ("Saved the preset “%s”"), view->name);
  gb_pane_change (self, g_steal_pointer (&view));
  return TRUE;
}

gboolean
gb_pane_can_delete_preset (GbPane *self)
{
  const GbView *preset = find_preset (self, self->view->name);

  return preset != NULL && gb_presets_is_users (preset);
}

void
gb_pane_prompt_preset_name (GbPane *self)
{
  gb_pane_prompt (
      self, _ ("Preset name"), gb_pane_can_delete_preset (self) ? self->view->name : NULL,
      _ ("Saves the columns, grouping, filters and chart, for any trace and for --preset."),
      accept_name);
}

void
gb_pane_delete_preset (GbPane *self)
{
  g_autoptr (GError) error = NULL;
  GbView *view;

  if (!gb_presets_delete (self->view, &error))
    {
      gb_pane_say (self, "%s", error->message);
      return;
    }
  gb_pane_say (self, _ ("Deleted the preset “%s”"), self->view->name);
  gb_pane_load_presets (self);
  view = gb_view_copy (self->view);
  g_clear_pointer (&view->name, g_free);
  gb_pane_change (self, view);
}
