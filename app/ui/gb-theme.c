/* gb-theme.c: light and dark.
 *
 * GTK follows the desktop's preference by itself only from 4.20.  Before that it is read from the
 * settings portal, if one is running.
 */
#include "ui/gb-theme.h"

#include "ui/gb-preferences.h"

#define OLD_SETTING "gtk-application-prefer-dark-theme"
#define NEW_SETTING "gtk-interface-color-scheme"
#define PORTAL_NAME "org.freedesktop.portal.Desktop"
#define PORTAL_PATH "/org/freedesktop/portal/desktop"
#define PORTAL_INTERFACE "org.freedesktop.portal.Settings"
#define PORTAL_GROUP "org.freedesktop.appearance"
#define PORTAL_KEY "color-scheme"
#define PORTAL_DARK 1
#define SCHEME_DARK 2 /* of GtkInterfaceColorScheme */
#define SCHEME_LIGHT 3

static GSimpleAction *choice;
static gboolean desktop_is_dark;

/* A theme such as Yaru-dark has no light variant to prefer. */
static void
leave_dark_theme (GtkSettings *settings)
{
  g_autofree char *name = NULL;

  g_object_get (settings, "gtk-theme-name", &name, NULL);
  if (name != NULL && g_str_has_suffix (name, "-dark"))
    {
      name[strlen (name) - strlen ("-dark")] = '\0';
      g_object_set (settings, "gtk-theme-name", name, NULL);
    }
}

static void
apply (void)
{
  g_autoptr (GVariant) state = g_action_get_state (G_ACTION (choice));
  gboolean dark = g_str_equal (g_variant_get_string (state, NULL), "dark");
  gboolean light = g_str_equal (g_variant_get_string (state, NULL), "light");
  GtkSettings *settings = gtk_settings_get_default ();
  gboolean is_new =
      g_object_class_find_property (G_OBJECT_GET_CLASS (settings), NEW_SETTING) != NULL;

  gtk_settings_reset_property (settings, "gtk-theme-name");
  if (light)
    leave_dark_theme (settings);
  if (is_new && (dark || light))
    g_object_set (settings, NEW_SETTING, dark ? SCHEME_DARK : SCHEME_LIGHT, NULL);
  else if (!is_new && (dark || light || desktop_is_dark))
    g_object_set (settings, OLD_SETTING, !light, NULL);
  else
    gtk_settings_reset_property (settings, is_new ? NEW_SETTING : OLD_SETTING);
}

static void
on_chosen (GSimpleAction *action, GVariant *state, gpointer data)
{
  g_simple_action_set_state (action, state);
  gb_preferences_set_string ("theme", g_variant_get_string (state, NULL));
  apply ();
}

/* The portal wraps its number in one variant or two. */
static void
follow_desktop (GVariant *value)
{
  if (g_variant_is_container (value) && g_variant_n_children (value) > 0)
    {
      g_autoptr (GVariant) inner =
          g_variant_get_child_value (value, g_variant_n_children (value) - 1);

      follow_desktop (inner);
    }
  else if (g_variant_is_of_type (value, G_VARIANT_TYPE_UINT32)
           && desktop_is_dark != (g_variant_get_uint32 (value) == PORTAL_DARK))
    {
      desktop_is_dark = !desktop_is_dark;
      apply ();
    }
}

static void
on_portal_read (GObject *bus, GAsyncResult *result, gpointer data)
{
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (bus), result, NULL);

  if (reply != NULL)
    follow_desktop (reply);
}

static void
on_portal_changed (GDBusConnection *bus, const char *sender, const char *path,
                   const char *interface, const char *signal, GVariant *arguments, gpointer data)
{
  const char *key = "";

  if (g_variant_is_of_type (arguments, G_VARIANT_TYPE ("(ssv)")))
    g_variant_get_child (arguments, 1, "&s", &key);
  if (g_str_equal (key, PORTAL_KEY))
    follow_desktop (arguments);
}

static void
watch_portal (GDBusConnection *bus)
{
  g_dbus_connection_signal_subscribe (bus, PORTAL_NAME, PORTAL_INTERFACE, "SettingChanged",
                                      PORTAL_PATH, PORTAL_GROUP, G_DBUS_SIGNAL_FLAGS_NONE,
                                      on_portal_changed, NULL, NULL);
  g_dbus_connection_call (bus, PORTAL_NAME, PORTAL_PATH, PORTAL_INTERFACE, "Read",
                          g_variant_new ("(ss)", PORTAL_GROUP, PORTAL_KEY), NULL,
                          G_DBUS_CALL_FLAGS_NO_AUTO_START, -1, NULL, on_portal_read, NULL);
}

static void
add_style (const char *resource)
{
  g_autoptr (GtkCssProvider) style = gtk_css_provider_new ();

  gtk_css_provider_load_from_resource (style, resource);
  gtk_style_context_add_provider_for_display (gdk_display_get_default (),
                                              GTK_STYLE_PROVIDER (style),
                                              GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
}

void
gb_theme_install (GtkApplication *application)
{
  GDBusConnection *bus = g_application_get_dbus_connection (G_APPLICATION (application));
  g_autofree char *saved = gb_preferences_dup_string ("theme");
  gboolean is_chosen = g_strcmp0 (saved, "dark") == 0 || g_strcmp0 (saved, "light") == 0;

  choice = g_simple_action_new_stateful ("theme", G_VARIANT_TYPE_STRING,
                                         g_variant_new_string (is_chosen ? saved : "system"));
  g_signal_connect (choice, "change-state", G_CALLBACK (on_chosen), NULL);
  g_action_map_add_action (G_ACTION_MAP (application), G_ACTION (choice));
  if (is_chosen)
    apply ();
  if (bus != NULL)
    watch_portal (bus);

  add_style ("/org/goldbar/Goldbar/window.css");
  if (!gdk_display_is_composited (gdk_display_get_default ()))
    add_style ("/org/goldbar/Goldbar/opaque.css");
  add_style ("/org/goldbar/Goldbar/pane/pane.css");
  add_style ("/org/goldbar/Goldbar/pages/pages.css");
}
