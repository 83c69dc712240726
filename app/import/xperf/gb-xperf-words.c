/* gb-xperf-words.c: case, blanks, punctuation and the width of letters do not count. */
#include "import/xperf/gb-xperf-words.h"

#define LONGEST_TITLE 64

char *
gb_xperf_fold (const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  g_autofree char *plain = g_utf8_normalize (valid, -1, G_NORMALIZE_NFKC);
  GString *folded = g_string_new (NULL);

  for (const char *c = plain; *c != '\0'; c = g_utf8_next_char (c))
    if (g_unichar_isalnum (g_utf8_get_char (c)))
      g_string_append_unichar (folded, g_unichar_tolower (g_utf8_get_char (c)));
  return g_string_free (folded, FALSE);
}

gboolean
gb_xperf_is_word (const char *folded, const char *word)
{
  for (; *word != '\0'; word++)
    if (g_ascii_isalnum (*word) && g_ascii_tolower (*word) != *folded++)
      return FALSE;
  return *folded == '\0';
}

gboolean
gb_xperf_is_time_title (const char *text, gsize length)
{
  g_autofree char *field = g_strndup (text, MIN (length, LONGEST_TITLE));
  g_autofree char *folded = gb_xperf_fold (field);

  return gb_xperf_is_word (folded, "TimeStamp");
}
