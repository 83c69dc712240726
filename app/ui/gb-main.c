/* gb-main.c: goldbar-gui, which opens a window for each trace on its command line.
 *
 * Every run is a program of its own, so one trace's memory or failure never touches another run.
 */
#include "config.h"

#include "base/gb-program.h"
#include "ui/model/gb-settings.h"
#include "ui/window/gb-window.h"

#include <glib-unix.h>
#include <gtksourceview/gtksource.h>
#include <signal.h>

#define EXIT_USAGE 2

typedef struct
{
  GStrv paths; /* or NULL */
  const GbTable *table;
  GbViewOptions options;
  gboolean wants_version;
  GbOpening *opening; /* of the first trace, until a window takes it */
} Arguments;

/* A second argument is a table unless there is such a file. */
static gboolean
take_table (Arguments *self, GError **error)
{
  guint n = self->paths != NULL ? g_strv_length (self->paths) : 0;
  gboolean has_view = gb_view_options_has_view (&self->options);
  g_autoptr (GbView) view = NULL;

  if (n == 2 && (has_view || !g_file_test (self->paths[1], G_FILE_TEST_IS_REGULAR)))
    {
      self->table = gb_table_find (self->paths[1], has_view ? error : NULL);
      if (self->table == NULL)
        return !has_view;
      g_clear_pointer (&self->paths[1], g_free);
      view = gb_view_options_build (&self->options, NULL, self->table, NULL, error);
      return view != NULL;
    }
  if (n != 1 && has_view)
    return gb_fail (error, GB_ERROR_USAGE, _ ("View options need exactly one trace"));
  return TRUE;
}

static gboolean
parse_arguments (Arguments *self, char **argv, GError **error)
{
  g_autoptr (GOptionContext) context = g_option_context_new (_ ("[TRACE...] | TRACE [TABLE]"));
  g_autofree GOptionEntry *view_entries = gb_view_options_list_entries (&self->options, TRUE);
  g_auto (GStrv) copy = g_strdupv (argv);
  const GOptionEntry entries[] = {
    { "version", 0, 0, G_OPTION_ARG_NONE, &self->wants_version, N_ ("Print the version") },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->paths },
    { NULL },
  };

  g_option_context_set_summary (context, _ ("Show memory traces in a window."));
  g_option_context_add_main_entries (context, view_entries, GETTEXT_PACKAGE);
  g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
  return g_option_context_parse_strv (context, &copy, error) && take_table (self, error);
}

/* Closing each window, and not just the program, saves where the user was. */
static gboolean
close_windows (gpointer application)
{
  g_autolist (GtkWindow) windows = NULL;

  for (GList *link = gtk_application_get_windows (application); link != NULL; link = link->next)
    windows = g_list_prepend (windows, g_object_ref (link->data));
  for (GList *link = windows; link != NULL; link = link->next)
    gtk_window_close (link->data);
  return G_SOURCE_CONTINUE;
}

static void
on_quit (GSimpleAction *action, GVariant *parameter, gpointer application)
{
  close_windows (application);
}

static void
apply_theme (GSettings *settings)
{
  g_autofree char *theme = g_settings_get_string (settings, "theme");

  adw_style_manager_set_color_scheme (adw_style_manager_get_default (),
                                      g_str_equal (theme, "dark")    ? ADW_COLOR_SCHEME_FORCE_DARK
                                      : g_str_equal (theme, "light") ? ADW_COLOR_SCHEME_FORCE_LIGHT
                                                                     : ADW_COLOR_SCHEME_DEFAULT);
}

/* libadwaita loads style.css by itself. */
static void
install_style (GtkApplication *application)
{
  g_autoptr (GAction) theme = g_settings_create_action (gb_settings_get (), "theme");
  g_autoptr (GtkCssProvider) opaque = gtk_css_provider_new ();

  g_action_map_add_action (G_ACTION_MAP (application), theme);
  g_signal_connect (gb_settings_get (), "changed::theme", G_CALLBACK (apply_theme), NULL);
  apply_theme (gb_settings_get ());
  if (gdk_display_is_composited (gdk_display_get_default ()))
    return;
  gtk_css_provider_load_from_resource (opaque, "/org/goldbar/Goldbar/opaque.css");
  gtk_style_context_add_provider_for_display (gdk_display_get_default (),
                                              GTK_STYLE_PROVIDER (opaque),
                                              GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
}

static void
on_activate (GtkApplication *application, Arguments *arguments)
{
  static const GActionEntry quit = { "quit", on_quit };
  g_auto (GbViewOptions) rules = { 0 };

  gtk_source_init ();
  gb_settings_upgrade ();

  install_style (application);
  g_action_map_add_action_entries (G_ACTION_MAP (application), &quit, 1, application);
  if (arguments->paths == NULL)
    gb_window_new (application);
  gb_rules_copy (&rules, &arguments->options);
  for (guint i = 0; arguments->paths != NULL && arguments->paths[i] != NULL; i++)
    {
      GbOpening *opening =
          g_steal_pointer (&arguments->opening) ?: gb_opening_new (arguments->paths[i]);

      gb_window_take_opening (gb_window_new (application), opening, arguments->table,
                              &arguments->options);
      gb_rules_copy (&arguments->options, &rules);
    }
}

/* A peer that hangs up must not end the program.  SIG_IGN would pass to programs that it records.
 */
static void
on_broken_pipe (int number)
{
}

static int
run (Arguments *arguments)
{
  static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
  g_autoptr (GtkApplication) application = NULL;

  g_set_application_name ("Goldbar");
  g_set_prgname (GB_APPLICATION_ID);

  /* GTK takes a tenth of a second to start.  It must not set the locale under a running thread. */
  gtk_disable_setlocale ();
  if (arguments->paths != NULL && arguments->paths[0] != NULL)
    arguments->opening = gb_opening_new (arguments->paths[0]);
  if (!gtk_init_check ())
    {
      g_printerr ("goldbar: %s\n",
                  _ ("There is no display to open a window on; `goldbar table` needs none"));
      return EXIT_FAILURE;
    }

  sigaction (SIGPIPE, &(struct sigaction){ .sa_handler = on_broken_pipe, .sa_flags = SA_RESTART },
             NULL);
  application = GTK_APPLICATION (adw_application_new (GB_APPLICATION_ID, G_APPLICATION_NON_UNIQUE));
  g_signal_connect (application, "activate", G_CALLBACK (on_activate), arguments);
  for (guint i = 0; i < G_N_ELEMENTS (signals); i++)
    g_unix_signal_add (signals[i], close_windows, application);
  return g_application_run (G_APPLICATION (application), 0, NULL);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  Arguments arguments = { 0 };
  int status = EXIT_SUCCESS;

  gb_program_init_locale ();
  if (!parse_arguments (&arguments, argv, &error))
    {
      g_printerr ("goldbar: %s\n", error->message);
      status = EXIT_USAGE;
    }
  else if (arguments.wants_version)
    g_print ("goldbar-gui %s\n", GB_VERSION);
  else
    status = run (&arguments);
  g_clear_pointer (&arguments.opening, gb_opening_free);
  gb_worker_wait_for_all ();
  g_strfreev (arguments.paths);
  gb_view_options_clear (&arguments.options);
  return status;
}
