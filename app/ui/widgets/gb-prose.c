/* gb-prose.c: read-only paragraphs. */
#include "ui/widgets/gb-prose.h"

#define MAX_PARAGRAPH_BYTES 2000
#define DIM "#85898e" /* suits a light theme and a dark one alike */

struct _GbProse
{
  GtkTextView parent_instance;

  GtkTextBuffer *buffer;
};

G_DEFINE_FINAL_TYPE (GbProse, gb_prose, GTK_TYPE_TEXT_VIEW)

void
gb_prose_clear (GbProse *self)
{
  gtk_text_buffer_set_text (self->buffer, "", 0);
}

void
gb_prose_add (GbProse *self, const char *style, const char *format, ...)
{
  g_autofree char *text = NULL, *valid = NULL, *line = NULL;
  va_list arguments;
  GtkTextIter end;

  va_start (arguments, format);
  text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  valid = g_utf8_make_valid (text, (gssize) strnlen (text, MAX_PARAGRAPH_BYTES));
  line = g_strconcat (valid, "\n", NULL);
  gtk_text_buffer_get_end_iter (self->buffer, &end);
  gtk_text_buffer_insert_with_tags_by_name (self->buffer, &end, line, -1, style, NULL);
}

static void
gb_prose_class_init (GbProseClass *klass)
{
}

static void
gb_prose_init (GbProse *self)
{
  g_object_set (self, "editable", FALSE, "cursor-visible", FALSE, "accepts-tab", FALSE, "wrap-mode",
                GTK_WRAP_WORD_CHAR, "pixels-below-lines", 2, "top-margin", 8, "bottom-margin", 8,
                "left-margin", 12, "right-margin", 12, NULL);
  gtk_widget_add_css_class (GTK_WIDGET (self), "prose");
  self->buffer = gtk_text_view_get_buffer (GTK_TEXT_VIEW (self));
  gtk_text_buffer_create_tag (self->buffer, "title", "weight", PANGO_WEIGHT_BOLD, NULL);
  gtk_text_buffer_create_tag (self->buffer, "heading", "weight", PANGO_WEIGHT_BOLD,
                              "pixels-above-lines", 12, NULL);
  gtk_text_buffer_create_tag (self->buffer, "dim", "foreground", DIM, NULL);
  gtk_text_buffer_create_tag (self->buffer, "place", "foreground", DIM, "left-margin", 28, "scale",
                              0.9, NULL);
  gtk_text_buffer_create_tag (self->buffer, "hot", "paragraph-background", "rgba(237,181,33,0.22)",
                              NULL);
}
