/* gb-workspace.c: one session's sidebar, tabs and status line, and the actions on its trace. */
#include "ui/window/gb-workspace.h"

#include "analysis/view/gb-profile-view.h"
#include "document/symbolize/gb-symbolize.h"
#include "draw/gb-axis.h"
#include "settings/gb-suppressions.h"
#include "ui/model/gb-settings.h"
#include "ui/tab/gb-explorer.h"
#include "ui/tab/gb-tabs.h"
#include "ui/widgets/gb-actions.h"
#include "ui/widgets/gb-banner.h"
#include "ui/widgets/gb-busy.h"
#include "ui/widgets/gb-dialogs.h"
#include "ui/widgets/gb-effort-bar.h"
#include "ui/widgets/gb-meter.h"
#include "ui/widgets/gb-widgets.h"
#include "ui/window/gb-help.h"

#define SAVE_DELAY_MS 2000

struct _GbWorkspace
{
  GtkBox parent_instance;

  GbBanner *notes;
  GbBanner *symbols_hint;
  GtkPaned *paned;
  GbExplorer *explorer;
  GbTabs *tabs;
  GbMeter *symbols_meter;
  GbMeter *saving_meter;
  GtkWidget *live;
  GtkWidget *rules_label;
  GtkWidget *range_label;
  GtkWidget *unzoom;

  GbSession *session;
  GtkWidget *window;
  GSimpleActionGroup *actions;
  GSimpleActionGroup *tab_actions;
  GActionGroup *pane_actions; /* that the window has; only compared */
  GSignalGroup *tab_signals;  /* on the model of the tab in sight */
  GbWorker *saver;
  guint save_source;
  guint first_note; /* of those that the banner stands for */
  gboolean is_narrow;
};

G_DEFINE_FINAL_TYPE (GbWorkspace, gb_workspace, GTK_TYPE_BOX)

typedef struct
{
  GbDocument *document;
  GKeyFile *state;
} Saving;

/* This is a job's cleanup and not its work, because that runs even when the window is closing. */
static void
write_state (gpointer data)
{
  Saving *saving = data;

  gb_document_save_state (saving->document, saving->state);
  gb_document_unref (saving->document);
  g_key_file_unref (saving->state);
  g_free (saving);
}

GKeyFile *
gb_workspace_dup_state (GbWorkspace *self)
{
  GKeyFile *state = g_key_file_new ();

  gb_tabs_save (self->tabs, state);
  gb_rules_save (gb_session_get_rules (self->session), state);
  return state;
}

static void
save_state (GbWorkspace *self)
{
  Saving *saving;

  g_clear_handle_id (&self->save_source, g_source_remove);

  saving = g_new (Saving, 1);
  *saving = (Saving){ gb_document_ref (gb_session_get_document (self->session)),
                      gb_workspace_dup_state (self) };
  gb_worker_release (self->saver, saving, write_state);
}

static void
on_save_due (gpointer data)
{
  GB_WORKSPACE (data)->save_source = 0;
  save_state (data);
}

static void
update_status (GbWorkspace *self)
{
  GbAnalysisTab *analysis = gb_tabs_get_analysis (self->tabs);
  GbTabModel *tab = analysis != NULL ? gb_analysis_tab_get_model (analysis) : NULL;
  const GbRange *selection = tab != NULL ? gb_tab_model_get_selection (tab) : NULL;
  GbTrace *trace = gb_session_get_trace (self->session);
  g_autofree char *rules = gb_rules_describe (gb_session_get_rules (self->session));
  g_autoptr (GString) text = g_string_new (NULL);

  if (selection != NULL)
    {
      g_autofree char *span = selection->from < selection->to
                                  ? gb_axis_format_range (trace, *selection)
                                  : gb_axis_format_instant (trace, selection->from);

      g_string_append_printf (text,
                              gb_session_is_growing (self->session)
                                      && selection->from < selection->to
                                  ? _ ("Held still by the selection, %s")
                                  : _ ("Selected %s"),
                              span);
      g_string_append (text, " · ");
    }
  if (tab != NULL && !gb_trace_is_one_profile (trace))
    {
      g_autofree char *range =
          gb_axis_format_range (trace, gb_axis_resolve (trace, gb_tab_model_get_range (tab)));

      g_string_append_printf (text, _ ("Showing %s"), range);
      gb_session_set_range (self->session, gb_tab_model_get_range (tab));
    }
  gb_widget_set_text (self->range_label, text->str);
  gtk_widget_set_visible (
      self->unzoom, tab != NULL && !gb_range_equal (gb_tab_model_get_range (tab), GB_RANGE_WHOLE));
  gb_widget_set_text (self->rules_label, rules);
  gb_actions_enable (self->actions, "clear-rules",
                     gb_view_options_has_rules (gb_session_get_rules (self->session)));
}

static void
follow_focus (GbWorkspace *self)
{
  GbPane *pane = gb_tabs_get_pane (self->tabs);
  GActionGroup *actions = pane != NULL ? gb_pane_get_actions (pane) : NULL;

  if (actions != self->pane_actions)
    gtk_widget_insert_action_group (self->window, "pane", self->pane_actions = actions);
}

static void
on_changed (GbWorkspace *self)
{
  GbAnalysisTab *analysis = gb_tabs_get_analysis (self->tabs);
  g_auto (GStrv) shown = gb_tabs_list_shown (self->tabs);

  g_signal_group_set_target (self->tab_signals,
                             analysis != NULL ? gb_analysis_tab_get_model (analysis) : NULL);
  gb_explorer_mark (self->explorer, shown);
  follow_focus (self);
  update_status (self);
  if (self->save_source == 0)
    self->save_source = g_timeout_add_once (SAVE_DELAY_MS, on_save_due, self);
}

static gboolean
lacks_symbols (GbWorkspace *self)
{
  GPtrArray *statuses = gb_session_get_symbol_statuses (self->session);

  for (guint i = 0; statuses != NULL && i < statuses->len; i++)
    if (((GbModuleStatus *) statuses->pdata[i])->state == GB_SYMBOLS_NOT_FOUND)
      return TRUE;
  return FALSE;
}

/* The banner keeps its first sentence, and counts those that come while it is up. */
static void
on_notes (GbWorkspace *self, guint position)
{
  GtkStringList *notes = gb_session_get_notes (self->session);
  guint n = g_list_model_get_n_items (G_LIST_MODEL (notes)), n_more;
  g_autofree char *summary = NULL;

  if (position == n)
    return;
  if (!gtk_widget_get_visible (GTK_WIDGET (self->notes)))
    self->first_note = position;
  if ((n_more = n - self->first_note - 1) > 0)
    summary = g_strdup_printf (ngettext ("%s (and %u more note)", "%s (and %u more notes)", n_more),
                               gtk_string_list_get_string (notes, self->first_note), n_more);
  gb_banner_show (self->notes, summary ?: gtk_string_list_get_string (notes, self->first_note),
                  _ ("Details"), "trace.properties");
}

static void
on_symbols (GbWorkspace *self)
{
  if (lacks_symbols (self))
    gb_banner_show (self->symbols_hint,
                    _ ("Some frames have no names, because their PDB files were not found."),
                    _ ("Configure Symbol Paths…"), "win.configure-symbols");
  else
    gb_banner_hide (self->symbols_hint);
}

static void
choose_file (GbWorkspace *self, const char *title, const char *filter_name, const char *patterns,
             void (*load) (GbSession *, const char *))
{
  gb_dialog_open_file (GTK_WIDGET (self), title, filter_name, patterns, (GbFileChosen) load,
                       self->session);
}

static void
save_copy (GbWorkspace *self)
{
  g_autofree char *base = g_filename_display_basename (gb_session_get_path (self->session));
  g_autofree char *name = g_str_has_suffix (base, ".goldbar")
                              ? g_strconcat ("copy-", base, NULL)
                              : g_strconcat (base, ".goldbar", NULL);

  gb_dialog_save_file (GTK_WIDGET (self), _ ("Save a Copy"), name,
                       (GbFileChosen) gb_session_save_copy, self->session);
}

static void
load_profile (GbWorkspace *self)
{
  choose_file (self, _ ("Apply WPA Profile"), _ ("WPA Profiles"), "*.wpaProfile *.wpaprofile",
               gb_session_load_profile);
}

static void
load_stack_tags (GbWorkspace *self)
{
  choose_file (self, _ ("Load Stack Tags"), _ ("Stack Tags"), "*.stacktags",
               gb_session_load_stack_tags);
}

static void
load_suppressions (GbWorkspace *self)
{
  choose_file (self, _ ("Load Leak Suppressions"), NULL, NULL, gb_session_load_suppressions);
}

static void
use_builtin_suppressions (GbWorkspace *self)
{
  gb_session_load_suppressions (self->session, GB_SUPPRESSIONS_BUILTIN);
}

static void
clear_rules (GbWorkspace *self)
{
  gb_session_clear_rules (self->session);
}

static void
load_symbols (GbWorkspace *self)
{
  gb_session_load_symbols (self->session, TRUE);
}

static void
show_properties (GbWorkspace *self)
{
  gb_help_show_properties (GTK_WIDGET (self), self->session);
}

static void
take_mark (GbWorkspace *self)
{
  gb_session_ask (self->session, GB_ASK_MARK);
}

static void
take_snapshot (GbWorkspace *self)
{
  gb_session_ask (self->session, GB_ASK_SNAPSHOT);
}

static void
find_holders (GbWorkspace *self)
{
  gb_session_ask (self->session, GB_ASK_HOLDERS);
}

static void
focus_explorer (GbWorkspace *self)
{
  gtk_widget_set_visible (GTK_WIDGET (self->explorer), TRUE);
  gtk_widget_grab_focus (GTK_WIDGET (self->explorer));
}

static void
remember_sidebar (GbWorkspace *self)
{
  if (self->is_narrow)
    return;
  gb_settings_change ("explorer",
                      g_variant_new_boolean (gtk_widget_get_visible (GTK_WIDGET (self->explorer))));
  gb_settings_change ("explorer-width", g_variant_new_int32 (gtk_paned_get_position (self->paned)));
}

static void
recall_sidebar (GbWorkspace *self)
{
  gtk_widget_set_visible (GTK_WIDGET (self->explorer),
                          !self->is_narrow
                              && g_settings_get_boolean (gb_settings_get (), "explorer"));
  gtk_paned_set_position (self->paned, g_settings_get_int (gb_settings_get (), "explorer-width"));
}

void
gb_workspace_set_narrow (GbWorkspace *self, gboolean is_narrow)
{
  if (is_narrow == self->is_narrow)
    return;
  if (is_narrow)
    gb_settings_change (
        "explorer", g_variant_new_boolean (gtk_widget_get_visible (GTK_WIDGET (self->explorer))));
  self->is_narrow = is_narrow;
  recall_sidebar (self);
}

void
gb_workspace_restore (GbWorkspace *self, GKeyFile *state, GPtrArray *asked)
{
  gb_tabs_restore (self->tabs, state, asked);
  gb_explorer_bind (self->explorer, self->session);
  on_changed (self);
  on_notes (self, 0);
}

void
gb_workspace_close (GbWorkspace *self)
{
  static const char *const groups[] = { "trace", "tabs", "pane" };

  remember_sidebar (self);
  save_state (self);
  g_signal_handlers_disconnect_by_data (self->window, self);
  g_signal_handlers_disconnect_by_data (self->tabs, self);
  g_signal_handlers_disconnect_by_data (self->session, self);
  g_signal_group_set_target (self->tab_signals, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (groups); i++)
    gtk_widget_insert_action_group (self->window, groups[i], NULL);
  gb_widget_release_focus (GTK_WIDGET (self));
}

static void
gb_workspace_finalize (GObject *object)
{
  GbWorkspace *self = GB_WORKSPACE (object);

  gb_worker_free (self->saver);
  g_object_unref (self->tab_signals);
  g_object_unref (self->actions);
  g_object_unref (self->tab_actions);
  g_object_unref (self->session);
  G_OBJECT_CLASS (gb_workspace_parent_class)->finalize (object);
}

static void
gb_workspace_class_init (GbWorkspaceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gb_workspace_finalize;
  g_type_ensure (GB_TYPE_BANNER);
  g_type_ensure (GB_TYPE_EFFORT_BAR);
  g_type_ensure (GB_TYPE_EXPLORER);
  g_type_ensure (GB_TYPE_METER);
  g_type_ensure (GB_TYPE_TABS);
  gb_template_use (klass, "window/gb-workspace.ui");
  gb_template_bind (klass, GbWorkspace, notes);
  gb_template_bind (klass, GbWorkspace, symbols_hint);
  gb_template_bind (klass, GbWorkspace, paned);
  gb_template_bind (klass, GbWorkspace, explorer);
  gb_template_bind (klass, GbWorkspace, tabs);
  gb_template_bind (klass, GbWorkspace, symbols_meter);
  gb_template_bind (klass, GbWorkspace, saving_meter);
  gb_template_bind (klass, GbWorkspace, rules_label);
  gb_template_bind (klass, GbWorkspace, range_label);
  gb_template_bind (klass, GbWorkspace, unzoom);
  gb_template_bind (klass, GbWorkspace, live);
  gtk_widget_class_bind_template_callback (klass, take_mark);
  gtk_widget_class_bind_template_callback (klass, take_snapshot);
  gtk_widget_class_bind_template_callback (klass, find_holders);
  gtk_widget_class_bind_template_callback (klass, on_changed);
}

static void
gb_workspace_init (GbWorkspace *self)
{
  static const GbAction own[] = {
    GB_ACTION ("save-copy", save_copy),
    GB_ACTION ("load-profile", load_profile),
    GB_ACTION ("load-stack-tags", load_stack_tags),
    GB_ACTION ("load-suppressions", load_suppressions),
    GB_ACTION ("builtin-suppressions", use_builtin_suppressions),
    GB_ACTION ("clear-rules", clear_rules),
    GB_ACTION ("load-symbols", load_symbols),
    GB_ACTION ("properties", show_properties),
    GB_ACTION ("focus-explorer", focus_explorer),
    { NULL },
  };

  gtk_widget_init_template (GTK_WIDGET (self));
  self->saver = gb_worker_new ();
  self->actions = g_simple_action_group_new ();
  self->tab_actions = g_simple_action_group_new ();
  self->tab_signals = g_signal_group_new (GB_TYPE_TAB_MODEL);
  g_signal_group_connect_swapped (self->tab_signals, "notify::range", G_CALLBACK (on_changed),
                                  self);
  g_signal_group_connect_swapped (self->tab_signals, "notify::selection",
                                  G_CALLBACK (update_status), self);
  gb_actions_add (self->actions, own, self);
  gb_actions_add_property (self->actions, "show-explorer", self->explorer, "visible");
  recall_sidebar (self);
}

GbWorkspace *
gb_workspace_new (GbSession *session, GtkWidget *window)
{
  GbWorkspace *self = g_object_new (GB_TYPE_WORKSPACE, NULL);

  self->session = g_object_ref (session);
  self->window = window;
  gb_tabs_bind (self->tabs, session, G_ACTION_MAP (self->tab_actions));
  gtk_widget_insert_action_group (window, "trace", G_ACTION_GROUP (self->actions));
  gtk_widget_insert_action_group (window, "tabs", G_ACTION_GROUP (self->tab_actions));

  g_object_bind_property (session, "symbols-progress", self->symbols_meter, "progress",
                          G_BINDING_DEFAULT);
  g_object_bind_property (session, "saving-progress", self->saving_meter, "progress",
                          G_BINDING_DEFAULT);
  g_object_bind_property (session, "growing", self->live, "visible", G_BINDING_SYNC_CREATE);
  gb_observe (self->symbols_meter, "cancel", gb_session_cancel_symbols, session);
  gb_observe (self->saving_meter, "cancel", gb_session_cancel_saving, session);
  gb_observe (session, "is-busy", gb_busy_is_within, self);
  gb_observe (session, "notify::rules", on_changed, self);
  gb_observe (session, "notify::trace", update_status, self);
  gb_observe (session, "notify::symbol-statuses", on_symbols, self);
  gb_observe (gb_session_get_notes (session), "items-changed", on_notes, self);
  gb_observe (window, "notify::focus-widget", follow_focus, self);
  return self;
}
