/* gb-html.h: pages that load nothing and run nothing, in which a trace's text stays text. */
#pragma once

#include <glib.h>

/* Up to and with the heading.  @style is added to that of every page. */
void gb_html_begin (GString *out, const char *title, const char *style);
void gb_html_end (GString *out);

/* @text between two pieces of markup.  It is safe in an element and in a quoted attribute. */
void gb_html_append (GString *out, const char *open, const char *text, const char *close);
