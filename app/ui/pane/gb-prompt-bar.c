/* gb-prompt-bar.c: one line of typed text, and what was wrong with it. */
#include "ui/pane/gb-prompt-bar.h"

#include "analysis/view/gb-expr.h"
#include "base/gb-units.h"
#include "document/options/gb-presets.h"
#include "ui/widgets/gb-actions.h"
#include "ui/widgets/gb-widgets.h"

/* Changes @view as @text says.  On a mistake it may set @position, in characters. */
typedef gboolean (*Accept) (GbPromptBar *self, GbView *view, const char *text, guint *position,
                            GError **error);

struct _GbPromptBar
{
  GtkGrid parent_instance;

  GtkWidget *label;
  GtkWidget *entry;
  GtkWidget *hint;

  GbViewModel *model;
  Accept accept;
  char *first_text; /* what a filter replaces */
};

G_DEFINE_FINAL_TYPE (GbPromptBar, gb_prompt_bar, GTK_TYPE_GRID)

static const char *
get_text (GtkWidget *entry)
{
  return gtk_editable_get_text (GTK_EDITABLE (entry));
}

static void
close_prompt (GbPromptBar *self)
{
  gtk_widget_activate_action (GTK_WIDGET (self), "pane.focus", NULL);
  gtk_widget_set_visible (GTK_WIDGET (self), FALSE);
}

static void
clear_mistake (GbPromptBar *self)
{
  gtk_widget_remove_css_class (self->entry, "error");
  gtk_entry_set_attributes (GTK_ENTRY (self->entry), NULL);
}

static void
mark_mistake (GbPromptBar *self, guint position)
{
  const char *text = get_text (self->entry);
  guint length = g_utf8_strlen (text, -1);
  const char *at = g_utf8_offset_to_pointer (text, MIN (position, length - (length > 0)));
  PangoAttribute *marks[] = { pango_attr_background_new (0xE000, 0x1B00, 0x2400),
                              pango_attr_foreground_new (0xFFFF, 0xFFFF, 0xFFFF) };
  PangoAttrList *attributes = pango_attr_list_new ();

  for (guint i = 0; i < G_N_ELEMENTS (marks); i++)
    {
      marks[i]->start_index = at - text;
      marks[i]->end_index = at - text + MAX (strcspn (at, " "), 1);
      pango_attr_list_insert (attributes, marks[i]);
    }
  gtk_entry_set_attributes (GTK_ENTRY (self->entry), attributes);
  pango_attr_list_unref (attributes);
  gtk_editable_set_position (GTK_EDITABLE (self->entry), (int) position);
}

static void
accept_prompt (GbPromptBar *self)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GbView) view = gb_view_model_dup_view (self->model);
  guint position = G_MAXUINT;

  if (self->accept (self, view, get_text (self->entry), &position, &error))
    {
      gb_view_model_change (self->model, g_steal_pointer (&view));
      close_prompt (self);
      return;
    }
  gb_widget_set_text (self->hint, error->message);
  gtk_widget_add_css_class (self->hint, "error");
  gtk_widget_add_css_class (self->entry, "error");
  gtk_entry_grab_focus_without_selecting (GTK_ENTRY (self->entry));
  if (position != G_MAXUINT)
    mark_mistake (self, position);
}

static void
prompt (GbPromptBar *self, const char *label, const char *text, const char *hint, Accept func)
{
  g_autofree char *valid = g_utf8_make_valid (text != NULL ? text : "", -1);

  self->accept = func;
  g_free (self->first_text);
  self->first_text = g_strdup (text);
  gtk_label_set_text (GTK_LABEL (self->label), label);
  gb_widget_set_name (self->entry, label);
  gtk_editable_set_text (GTK_EDITABLE (self->entry), valid);
  gtk_label_set_text (GTK_LABEL (self->hint), hint);
  gtk_widget_remove_css_class (self->hint, "error");
  clear_mistake (self);
  gtk_widget_set_visible (GTK_WIDGET (self), TRUE);
  gtk_widget_grab_focus (self->entry);
}

static gboolean
accept_filter (GbPromptBar *self, GbView *view, const char *text, guint *position, GError **error)
{
  gboolean empty = text[strspn (text, " ")] == '\0';

  if (!empty && !gb_expr_check (view->table, text, position, error))
    return FALSE;
  gb_view_drop_filter (view, self->first_text);
  if (!empty)
    gb_view_add_filter (view, text);
  return TRUE;
}

/* @query is the filter to edit, or NULL for a new one. */
static void
prompt_filter (GbPromptBar *self, GVariant *query)
{
  prompt (self, _ ("Filter"), query != NULL ? g_variant_get_bytestring (query) : NULL,
          _ ("A word from a stack, or a query such as [size]:>=4KB AND NOT [stack]:~=Cache"),
          accept_filter);
}

static gboolean
accept_budget (GbPromptBar *self, GbView *view, const char *text, guint *position, GError **error)
{
  view->budget = 0;
  return text[0] == '\0' || (gb_parse_size (text, &view->budget) && view->budget >= 0)
         || gb_fail (error, GB_ERROR_USAGE, _ ("“%s” is not a size such as 512MB"), text);
}

static void
prompt_budget (GbPromptBar *self)
{
  gint64 budget = gb_view_model_get_view (self->model)->budget;
  g_autofree char *now = budget > 0 ? gb_format_size (budget, NULL) : NULL;

  prompt (self, _ ("Budget"), now,
          _ ("Draws a line at a size such as 5GB. Leave it empty for no line."), accept_budget);
}

static gboolean
accept_name (GbPromptBar *self, GbView *view, const char *text, guint *position, GError **error)
{
  g_free (view->name);
  view->name = g_strstrip (g_strdup (text));
  if (view->name[0] == '\0')
    return gb_fail (error, GB_ERROR_USAGE, _ ("A preset needs a name"));
  if (!gb_presets_save (view, error))
    return FALSE;
  gb_session_say (gb_view_model_get_session (self->model), _ ("Saved the preset “%s”"), view->name);
  return TRUE;
}

static void
prompt_name (GbPromptBar *self)
{
  const GbView *view = gb_view_model_get_view (self->model);

  prompt (self, _ ("Preset name"),
          view->name != NULL && gb_presets_is_users (view) ? view->name : NULL,
          _ ("Saves the columns, grouping, filters and chart, for any trace and for --preset."),
          accept_name);
}

void
gb_prompt_bar_bind (GbPromptBar *self, GbViewModel *model, GActionMap *actions)
{
  static const GbAction own[] = {
    GB_ACTION ("filter", prompt_filter),      GB_ACTION ("edit-filter", prompt_filter, "ay"),
    GB_ACTION ("budget", prompt_budget),      GB_ACTION ("save-preset", prompt_name),
    GB_ACTION ("close-prompt", close_prompt), { NULL },
  };

  self->model = model;
  gb_actions_add (actions, own, self);
}

static void
gb_prompt_bar_finalize (GObject *object)
{
  g_free (GB_PROMPT_BAR (object)->first_text);
  G_OBJECT_CLASS (gb_prompt_bar_parent_class)->finalize (object);
}

static void
gb_prompt_bar_class_init (GbPromptBarClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gb_prompt_bar_finalize;
  gb_template_use (klass, "pane/gb-prompt-bar.ui");
  gb_template_bind (klass, GbPromptBar, label);
  gb_template_bind (klass, GbPromptBar, entry);
  gb_template_bind (klass, GbPromptBar, hint);
  gtk_widget_class_bind_template_callback (klass, accept_prompt);
  gtk_widget_class_bind_template_callback (klass, clear_mistake);
  gtk_widget_class_add_binding_action (GTK_WIDGET_CLASS (klass), GDK_KEY_Escape, 0,
                                       "pane.close-prompt", NULL);
}

static void
gb_prompt_bar_init (GbPromptBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
