/* gb-code.c: highlighted text. */
#include "ui/widgets/gb-code.h"

#include "ui/widgets/gb-widgets.h"

static GtkSourceBuffer *
get_buffer (GtkSourceView *view)
{
  return GTK_SOURCE_BUFFER (gtk_text_view_get_buffer (GTK_TEXT_VIEW (view)));
}

static void
apply_style (GtkSourceView *view)
{
  const char *name =
      adw_style_manager_get_dark (adw_style_manager_get_default ()) ? "Adwaita-dark" : "Adwaita";

  gtk_source_buffer_set_style_scheme (get_buffer (view),
                                      gtk_source_style_scheme_manager_get_scheme (
                                          gtk_source_style_scheme_manager_get_default (), name));
}

void
gb_code_follow_style (GtkSourceView *view)
{
  gb_observe (adw_style_manager_get_default (), "notify::dark", apply_style, view);
  apply_style (view);
}

void
gb_code_set_language (GtkSourceView *view, const char *name)
{
  gtk_source_buffer_set_language (get_buffer (view),
                                  gtk_source_language_manager_guess_language (
                                      gtk_source_language_manager_get_default (), name, NULL));
}
