/* gb-tab-page.c: the life of a page, and the parts that pages are built from. */
#include "ui/pages/gb-tab-page.h"

#define PAGE_KEY "gb-tab-page"
#define MAX_CHOICE_CHARACTERS 48
#define MAX_PARAGRAPH_BYTES 2000

gpointer
gb_tab_page_from_widget (GtkWidget *widget)
{
  return g_object_get_data (G_OBJECT (widget), PAGE_KEY);
}

/* This waits for a frame, because the notebook moves the focus after it has shown a page. */
static gboolean
take_focus (GtkWidget *widget, GdkFrameClock *clock, gpointer data)
{
  gtk_widget_grab_focus (widget);
  return G_SOURCE_REMOVE;
}

static void
catch_up (GtkWidget *widget)
{
  GbTabPage *self = gb_tab_page_from_widget (widget);
  GbTrace *trace = gtk_widget_get_mapped (widget) ? gb_window_get_trace (self->window) : NULL;

  if (trace == NULL || (trace == self->trace && !self->is_stale))
    return;
  g_clear_pointer (&self->trace, gb_trace_unref);
  self->trace = gb_trace_ref (trace);
  self->is_stale = FALSE;
  if (self->refresh != NULL)
    self->refresh (self);
  if (self->focus != NULL)
    gtk_widget_add_tick_callback (g_steal_pointer (&self->focus), take_focus, NULL, NULL);
}

static void
on_destroy (GtkWidget *widget, GbTabPage *self)
{
  if (self->worker == NULL)
    return;
  g_clear_pointer (&self->worker, gb_worker_free);
  if (self->clear != NULL)
    self->clear (self);
  g_clear_pointer (&self->trace, gb_trace_unref);
}

gpointer
gb_tab_page_new (GbWindow *window, gsize size, GDestroyNotify refresh, GDestroyNotify clear)
{
  GbTabPage *self = g_malloc0 (size);

  *self = (GbTabPage){
    .window = window,
    .widget = gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 6, "gb-tab-page", NULL),
    .worker = gb_worker_new (),
    .trace = gb_trace_ref (gb_window_get_trace (window)),
    .is_stale = TRUE,
    .refresh = refresh,
    .clear = clear,
  };
  g_object_set_data_full (G_OBJECT (self->widget), PAGE_KEY, self, g_free);
  g_signal_connect (self->widget, "destroy", G_CALLBACK (on_destroy), self);
  g_signal_connect_after (self->widget, "map", G_CALLBACK (catch_up), NULL);
  g_signal_connect_object (window, "trace-changed", G_CALLBACK (catch_up), self->widget,
                           G_CONNECT_SWAPPED);
  return self;
}

GtkWidget *
gb_tab_page_add_toolbar (GbTabPage *self)
{
  GtkWidget *toolbar = gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 6, "gb-toolbar", NULL);

  gtk_box_append (GTK_BOX (self->widget), toolbar);
  return toolbar;
}

GtkWidget *
gb_tab_page_add_button (GbTabPage *self, GtkWidget *toolbar, const char *label, GCallback clicked)
{
  GtkWidget *button = gtk_button_new_with_mnemonic (label);

  g_signal_connect_swapped (button, "clicked", clicked, self);
  gtk_box_append (GTK_BOX (toolbar), button);
  return button;
}

GtkDropDown *
gb_tab_page_add_drop_down (GbTabPage *self, GtkWidget *toolbar, const char *label,
                           GCallback changed)
{
  GtkWidget *title = gtk_label_new_with_mnemonic (label);
  GtkWidget *drop_down = gtk_drop_down_new (G_LIST_MODEL (gtk_string_list_new (NULL)), NULL);

  gtk_label_set_mnemonic_widget (GTK_LABEL (title), drop_down);
  gb_widget_set_name (drop_down, gtk_label_get_text (GTK_LABEL (title)));
  g_signal_connect_swapped (drop_down, "notify::selected", changed, self);
  gtk_box_append (GTK_BOX (toolbar), title);
  gtk_box_append (GTK_BOX (toolbar), drop_down);
  return GTK_DROP_DOWN (drop_down);
}

void
gb_tab_page_add_choice (GtkDropDown *drop_down, const char *text)
{
  g_autofree char *valid = g_strdelimit (g_utf8_make_valid (text, -1), "\r\n", ' ');

  if (g_utf8_strlen (valid, -1) > MAX_CHOICE_CHARACTERS)
    memcpy (g_utf8_offset_to_pointer (valid, MAX_CHOICE_CHARACTERS - 2), "…", sizeof "…");
  gtk_string_list_append (GTK_STRING_LIST (gtk_drop_down_get_model (drop_down)), valid);
}

static gboolean
on_key (GtkWidget *widget, GVariant *arguments, gpointer data)
{
  gpointer *binding = data;

  ((GDestroyNotify) binding[0]) (binding[1]);
  return TRUE;
}

void
gb_tab_page_bind_key (GbTabPage *self, GtkWidget *widget, const char *trigger,
                      GDestroyNotify pressed)
{
  GtkEventController *keys = gtk_shortcut_controller_new ();
  gpointer binding[] = { pressed, self };

  gtk_event_controller_set_propagation_phase (keys, GTK_PHASE_CAPTURE);
  gtk_shortcut_controller_add_shortcut (
      GTK_SHORTCUT_CONTROLLER (keys),
      gtk_shortcut_new (
          gtk_shortcut_trigger_parse_string (trigger),
          gtk_callback_action_new (on_key, g_memdup2 (binding, sizeof binding), g_free)));
  gtk_widget_add_controller (widget, keys);
}

void
gb_tab_page_report_saved (gpointer name, const GError *error, gpointer page)
{
  GbWindow *window = ((GbTabPage *) page)->window;
  g_autofree char *text = name != NULL ? g_strdup_printf (_ ("Saved %s"), (char *) name) : NULL;

  if (name != NULL)
    gb_window_show_message (window, text);
  else
    gb_window_show_error (window, error->message);
  g_free (name);
}

GtkWidget *
gb_card_new (const char *title, GtkWidget *content)
{
  GtkWidget *card = gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 0, "gb-card", content, NULL);

  if (title != NULL)
    gtk_box_prepend (GTK_BOX (card), gb_widget_new_label (title, "gb-card-title"));
  gtk_widget_set_overflow (card, GTK_OVERFLOW_HIDDEN);
  return card;
}

GtkWidget *
gb_split_new (GtkOrientation orientation, GtkWidget *start, GtkWidget *end)
{
  return g_object_new (GTK_TYPE_PANED, "orientation", orientation, "start-child", start,
                       "end-child", end, "resize-end-child", FALSE, "shrink-start-child", FALSE,
                       "shrink-end-child", FALSE, "wide-handle", TRUE, "vexpand", TRUE,
                       "css-classes", (const char *[]){ "gb-split", "wide", NULL }, NULL);
}

GtkWidget *
gb_prose_new (const char *name, GtkTextBuffer **buffer)
{
  GtkTextView *view = GTK_TEXT_VIEW (gtk_text_view_new ());

  g_object_set (view, "editable", FALSE, "cursor-visible", FALSE, "accepts-tab", FALSE, "wrap-mode",
                GTK_WRAP_WORD_CHAR, "pixels-below-lines", 2, NULL);
  g_object_set (view, "top-margin", 8, "bottom-margin", 8, "left-margin", 12, "right-margin", 12,
                NULL);
  gtk_widget_add_css_class (GTK_WIDGET (view), "gb-prose");
  gb_widget_set_name (GTK_WIDGET (view), name);
  *buffer = gtk_text_view_get_buffer (view);
  gtk_text_buffer_create_tag (*buffer, "title", "weight", PANGO_WEIGHT_BOLD, NULL);
  gtk_text_buffer_create_tag (*buffer, "heading", "weight", PANGO_WEIGHT_BOLD, "pixels-above-lines",
                              12, NULL);
  gtk_text_buffer_create_tag (*buffer, "dim", "foreground", "#808488", NULL);
  return g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", view, "vexpand", TRUE,
                       "hscrollbar-policy", GTK_POLICY_NEVER, NULL);
}

void
gb_prose_add (GtkTextBuffer *buffer, const char *style, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, (gssize) strnlen (text, MAX_PARAGRAPH_BYTES));
  g_autofree char *line = g_strconcat (valid, "\n", NULL);
  GtkTextIter end;

  gtk_text_buffer_get_end_iter (buffer, &end);
  gtk_text_buffer_insert_with_tags_by_name (buffer, &end, line, -1, style, NULL);
}
