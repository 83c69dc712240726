/* gb-html.c: what all of Goldbar's pages share. */
#include "export/gb-html.h"

#include "export/gb-escape.h"

static const char common_style[] =
    ":root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }\n"
    "body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem }\n"
    "h1 { font-size: 1.3rem; overflow-wrap: anywhere }\n";

void
gb_html_append (GString *out, const char *open, const char *text, const char *close)
{
  g_autoptr (GString) visible = g_string_new (NULL);
  g_autofree char *escaped = NULL;

  gb_escape_terminal (visible, text);
  escaped = g_markup_escape_text (visible->str, -1);
  g_string_append_printf (out, "%s%s%s", open, escaped, close);
}

void
gb_html_begin (GString *out, const char *title, const char *style)
{
  g_string_append (out, "<!DOCTYPE html>\n<html>\n<head>\n<meta charset=\"utf-8\">\n"
                        "<meta name=\"viewport\" content=\"width=device-width\">\n"
                        "<meta http-equiv=\"Content-Security-Policy\" "
                        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n");
  gb_html_append (out, "<title>", title, "</title>\n");
  g_string_append_printf (out, "<style>\n%s%s</style>\n</head>\n<body>\n", common_style, style);
  gb_html_append (out, "<h1>", title, "</h1>\n");
}

void
gb_html_end (GString *out)
{
  g_string_append (out, "</body>\n</html>\n");
}
