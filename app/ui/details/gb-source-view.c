/* gb-source-view.c: a source file with a gutter of its own, since the text may start at any line.
 */
#include "ui/details/gb-source-view.h"

#include "draw/gb-axis.h"
#include "ui/widgets/gb-code.h"
#include "ui/widgets/gb-widgets.h"

#define STILL_FRAMES 8

struct _GbSourceView
{
  AdwBin parent_instance;

  GtkSourceView *view;
  GtkSourceGutterRendererText *gutter;
  GtkTextTag *hot;
  GHashTable *amounts; /* texts, by the line of the file */
  char *place;         /* the file and line that it was scrolled to */
  guint first_line;
  int n_digits;

  guint scroll_tick;
  guint n_still_frames;
};

G_DEFINE_FINAL_TYPE (GbSourceView, gb_source_view, ADW_TYPE_BIN)

static char *
format_gutter (GbSourceView *self, const char *amount, guint line)
{
  return g_markup_printf_escaped ("<b>%s</b>  <span alpha='55%%'>%*u</span>", amount,
                                  self->n_digits, line);
}

static void
on_query_data (GbSourceView *self, GObject *lines, guint index)
{
  guint line = self->first_line + index;
  g_autofree char *markup = format_gutter (
      self, g_hash_table_lookup (self->amounts, GUINT_TO_POINTER (line)) ?: "", line);

  gtk_source_gutter_renderer_text_set_markup (self->gutter, markup, -1);
}

/* GTK lays the text out bit by bit, and drops a scroll of its own when the view is resized.  So
 * this follows the line from frame to frame, until nothing moves. */
static gboolean
scroll_to_heaviest (GtkWidget *widget, GdkFrameClock *clock, gpointer data)
{
  GbSourceView *self = GB_SOURCE_VIEW (widget);
  GtkTextView *view = GTK_TEXT_VIEW (self->view);
  GtkTextBuffer *buffer = gtk_text_view_get_buffer (view);
  GtkAdjustment *down = gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (view));
  double page = gtk_adjustment_get_page_size (down), old = gtk_adjustment_get_value (down);
  GtkTextIter line;
  int y, height;

  gtk_text_buffer_get_iter_at_mark (buffer, &line, gtk_text_buffer_get_insert (buffer));
  gtk_text_view_get_line_yrange (view, &line, &y, &height);
  gtk_adjustment_set_value (down, y - (int) (page * 0.35));
  if (page == 0 || height == 0 || gtk_adjustment_get_value (down) != old)
    self->n_still_frames = 0;
  if (++self->n_still_frames < STILL_FRAMES)
    return G_SOURCE_CONTINUE;
  self->scroll_tick = self->n_still_frames = 0;
  return G_SOURCE_REMOVE;
}

void
gb_source_view_show (GbSourceView *self, const GbSourceDetails *details, GbType type)
{
  GtkTextBuffer *buffer = gtk_text_view_get_buffer (GTK_TEXT_VIEW (self->view));
  g_autoptr (GString) description = g_string_new (NULL);
  g_autofree char *name = g_filename_display_basename (details->heaviest->file);
  g_autofree char *place =
      g_strdup_printf ("%s:%u", details->heaviest->file, details->heaviest->line);
  gboolean has_moved = g_strcmp0 (place, self->place) != 0;
  GtkTextIter start, end;
  int width = 0;

  /* New figures for the same place leave the text where the user has scrolled it. */
  if (has_moved)
    {
      gtk_text_buffer_set_text (buffer, details->text, -1);
      gb_code_set_language (self->view, name);
      g_free (self->place);
      self->place = g_steal_pointer (&place);
    }
  gtk_text_buffer_get_bounds (buffer, &start, &end);
  gtk_text_buffer_remove_tag (buffer, self->hot, &start, &end);
  g_hash_table_remove_all (self->amounts);
  self->first_line = details->first_line;
  self->n_digits =
      snprintf (NULL, 0, "%u", self->first_line + gtk_text_buffer_get_line_count (buffer));

  for (guint i = 0; i < details->lines->len; i++)
    {
      const GbSourceLine *line = &g_array_index (details->lines, GbSourceLine, i);
      g_autofree char *markup = NULL;
      char *amount;
      int needed;

      if (g_strcmp0 (line->file, details->heaviest->file) != 0 || line->line < self->first_line
          || !gtk_text_buffer_get_iter_at_line (buffer, &start,
                                                (int) (line->line - self->first_line)))
        continue;
      amount = gb_axis_format_value (line->weight, type, details->is_estimate);
      markup = format_gutter (self, amount, line->line);
      gtk_source_gutter_renderer_text_measure_markup (self->gutter, markup, &needed, NULL);
      width = MAX (width, needed);
      g_hash_table_insert (self->amounts, GUINT_TO_POINTER (line->line), amount);
      g_string_append (description, description->len > 0 ? "; " : "");
      g_string_append_printf (description, _ ("%s at line %u"), amount, line->line);
      end = start;
      gtk_text_iter_forward_line (&end);
      if (line->weight != 0)
        gtk_text_buffer_apply_tag (buffer, self->hot, &start, &end);
      if (line == details->heaviest && has_moved)
        gtk_text_buffer_place_cursor (buffer, &start);
    }
  gtk_widget_set_size_request (GTK_WIDGET (self->gutter), width + 16, -1);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->view), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  description->str, -1);
  gtk_widget_queue_draw (GTK_WIDGET (self->gutter));
  if (self->scroll_tick == 0 && has_moved)
    self->scroll_tick =
        gtk_widget_add_tick_callback (GTK_WIDGET (self), scroll_to_heaviest, NULL, NULL);
}

static void
gb_source_view_finalize (GObject *object)
{
  g_free (GB_SOURCE_VIEW (object)->place);
  g_hash_table_unref (GB_SOURCE_VIEW (object)->amounts);
  G_OBJECT_CLASS (gb_source_view_parent_class)->finalize (object);
}

static void
gb_source_view_class_init (GbSourceViewClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gb_source_view_finalize;
  g_type_ensure (GTK_SOURCE_TYPE_VIEW);
  gb_template_use (klass, "details/gb-source-view.ui");
  gb_template_bind (klass, GbSourceView, view);
}

static void
gb_source_view_init (GbSourceView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->amounts = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->hot =
      gtk_text_buffer_create_tag (gtk_text_view_get_buffer (GTK_TEXT_VIEW (self->view)), NULL,
                                  "paragraph-background", "rgba(237,181,33,0.28)", NULL);
  self->gutter =
      g_object_new (GTK_SOURCE_TYPE_GUTTER_RENDERER_TEXT, "xalign", 1.f, "xpad", 8, NULL);
  gb_observe (self->gutter, "query-data", on_query_data, self);
  gtk_source_gutter_insert (gtk_source_view_get_gutter (self->view, GTK_TEXT_WINDOW_LEFT),
                            GTK_SOURCE_GUTTER_RENDERER (self->gutter), 0);
  gb_code_follow_style (self->view);
}
