/* gb-code.h: highlighted text, for source files and SQL. */
#pragma once

#include <gtksourceview/gtksource.h>

/* Has @view follow the window into light and dark. */
void gb_code_follow_style (GtkSourceView *view);

/* Highlights as the ending of @name suggests. */
void gb_code_set_language (GtkSourceView *view, const char *name);
