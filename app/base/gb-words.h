/* gb-words.h: short lists of words, written as one text with spaces between them. */
#pragma once

#include <glib.h>
#include <string.h>

/* Ignores case.  @words may be NULL. */
static inline gboolean
gb_words_have (const char *words, const char *word)
{
  for (gsize n = strlen (word); words != NULL && *words != '\0'; words += strspn (words, " "))
    {
      gsize length = strcspn (words, " ");

      if (length == n && g_ascii_strncasecmp (words, word, n) == 0)
        return TRUE;
      words += length;
    }
  return FALSE;
}
