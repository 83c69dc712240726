/* gb-bytes.c: the functions of <string.h> that the library and its compiler use.
 *
 * glibc's use vector registers, and a sanitizer replaces them with ones that are not ready yet.
 */
#include <string.h>

void *
memcpy (void *to, const void *from, size_t length)
{
  unsigned char *at = to;
  const unsigned char *source = from;

  for (; length >= 8; length -= 8, at += 8, source += 8)
    __builtin_memcpy (at, source, 8);
  while (length-- > 0)
    *at++ = *source++;
  return to;
}

void *
memmove (void *to, const void *from, size_t length)
{
  unsigned char *at = to;
  const unsigned char *source = from;

  for (size_t i = 0; i < length; i++)
    {
      size_t place = at < source ? i : length - 1 - i;

      at[place] = source[place];
    }
  return to;
}

void *
mempcpy (void *to, const void *from, size_t length)
{
  return (char *) memcpy (to, from, length) + length;
}

void *
memset (void *to, int byte, size_t length)
{
  unsigned long long word = (unsigned char) byte * 0x0101010101010101u;
  unsigned char *at = to;

  for (; length >= 8; length -= 8, at += 8)
    __builtin_memcpy (at, &word, 8);
  while (length-- > 0)
    *at++ = byte;
  return to;
}

int
memcmp (const void *one, const void *other, size_t length)
{
  const unsigned char *a = one, *b = other;

  for (size_t i = 0; i < length; i++)
    if (a[i] != b[i])
      return a[i] - b[i];
  return 0;
}

size_t
strnlen (const char *text, size_t limit)
{
  size_t length = 0;

  while (length < limit && text[length] != '\0')
    length++;
  return length;
}

size_t
strlen (const char *text)
{
  return strnlen (text, (size_t) -1 / 2);
}

int
strncmp (const char *one, const char *other, size_t limit)
{
  for (size_t i = 0; i < limit; i++)
    if (one[i] != other[i] || one[i] == '\0')
      return (unsigned char) one[i] - (unsigned char) other[i];
  return 0;
}

int
strcmp (const char *one, const char *other)
{
  return strncmp (one, other, (size_t) -1 / 2);
}

char *
strchr (const char *text, int wanted)
{
  while (*text != (char) wanted)
    if (*text++ == '\0')
      return NULL;
  return (char *) text;
}

char *
strstr (const char *text, const char *part)
{
  size_t length = strlen (part);

  while (strncmp (text, part, length) != 0)
    if (*text++ == '\0')
      return NULL;
  return (char *) text;
}

size_t
strspn (const char *text, const char *set)
{
  size_t length = 0;

  while (text[length] != '\0' && strchr (set, text[length]) != NULL)
    length++;
  return length;
}

size_t
strcspn (const char *text, const char *set)
{
  size_t length = 0;

  while (strchr (set, text[length]) == NULL)
    length++;
  return length;
}

char *
stpcpy (char *to, const char *from)
{
  return (char *) mempcpy (to, from, strlen (from) + 1) - 1;
}

/* A compiler may put this for stpcpy. */
char *
strcpy (char *to, const char *from)
{
  return memcpy (to, from, strlen (from) + 1);
}
