/* gb-actions.c: actions that call a function of their owner. */
#include "ui/widgets/gb-actions.h"

void
gb_actions_add (gpointer map, const GbAction *actions, gpointer owner)
{
  for (; actions->name != NULL; actions++)
    {
      const GVariantType *type = (const GVariantType *) actions->type;
      g_autoptr (GSimpleAction) action =
          actions->is_radio
              ? g_simple_action_new_stateful (actions->name, type, g_variant_new_string (""))
              : g_simple_action_new (actions->name, type);

      g_signal_connect_swapped (action, "activate", actions->run, owner);
      g_action_map_add_action (map, G_ACTION (action));
    }
}

void
gb_actions_add_property (gpointer map, const char *name, gpointer object, const char *property)
{
  g_autoptr (GPropertyAction) action = g_property_action_new (name, object, property);

  g_action_map_add_action (map, G_ACTION (action));
}

void
gb_actions_remove_all (gpointer map)
{
  g_auto (GStrv) names = g_action_group_list_actions (map);

  for (guint i = 0; names[i] != NULL; i++)
    g_action_map_remove_action (map, names[i]);
}

void
gb_actions_enable (gpointer map, const char *name, gboolean enabled)
{
  GAction *action = g_action_map_lookup_action (map, name);

  if (action != NULL)
    g_simple_action_set_enabled (G_SIMPLE_ACTION (action), enabled);
}

void
gb_actions_set_state (gpointer map, const char *name, const char *state)
{
  GAction *action = g_action_map_lookup_action (map, name);

  if (action != NULL)
    g_simple_action_set_state (G_SIMPLE_ACTION (action),
                               g_variant_new_take_string (g_utf8_make_valid (state, -1)));
}
