/* gb-names.c: shortens the names that C++ and Rust demanglers and PDBs give.
 *
 * One pass from the left copies what is outside all brackets.  Names come from traces, so nothing
 * here recurses, and a name whose brackets do not match is left alone.
 */
#include "analysis/schema/gb-names.h"

#include "base/gb-path.h"

#define OPERATOR "operator"
#define RUST_HASH_LENGTH 16

typedef struct
{
  const char *name;
  GString *out;
  gsize start;          /* of the function in out */
  gsize after_space;    /* where in out the name would start if a return type came before it */
  gboolean in_operator; /* "operator unsigned long" has spaces of its own */
} Shortener;

static gboolean
is_word (char c)
{
  return g_ascii_isalnum (c) || c == '_' || c == '$' || (guchar) c >= 0x80;
}

/* The length of "operator" and its symbol at @at, or 0. */
static gsize
measure_operator (const char *name, const char *at)
{
  static const char *const symbols[] = { "()", "[]", "<=>", "<<=", ">>=", "->*", "<<",
                                         ">>", "<=", ">=",  "->",  "<",   ">" };

  if (*at != 'o' || strncmp (at, OPERATOR, strlen (OPERATOR)) != 0
      || (at > name && is_word (at[-1])) || is_word (at[strlen (OPERATOR)]))
    return 0;
  for (guint i = 0; i < G_N_ELEMENTS (symbols); i++)
    if (strncmp (at + strlen (OPERATOR), symbols[i], strlen (symbols[i])) == 0)
      return strlen (OPERATOR) + strlen (symbols[i]);
  return strlen (OPERATOR);
}

/* What follows the bracket that closes the one at @at, or NULL.  Inside round brackets, < and >
 * may be comparisons. */
static const char *
skip_brackets (const char *name, const char *at)
{
  int round = 0, angle = 0;

  do
    {
      gsize length = measure_operator (name, at);

      if (length > 0)
        at += length - 1;
      else if (*at == '\0')
        return NULL;
      else if (*at == '-' && at[1] == '>')
        at++;
      else if (*at == '(' || *at == ')')
        round += *at == '(' ? 1 : -1;
      else if (round == 0)
        angle += (*at == '<') - (*at == '>');
      at++;
    }
  while (round > 0 || angle > 0);
  return at;
}

static const char *
skip_qualifiers (const char *at)
{
  static const char *const words[] = { " const", " volatile", " &&", " &", " noexcept" };

  for (guint i = 0; i < G_N_ELEMENTS (words); i++)
    if (strncmp (at, words[i], strlen (words[i])) == 0 && !is_word (at[strlen (words[i])]))
      at += strlen (words[i]);
  return at;
}

static gboolean
starts (const char *at, const char *prefix)
{
  return strncmp (at, prefix, strlen (prefix)) == 0;
}

static const char *
take_round (Shortener *self, const char *at, const char *end)
{
  const char *next = skip_qualifiers (end);

  if (starts (at, "(anonymous namespace)::"))
    return end + 2;
  if (at == self->name || at[-1] == ' '
      || !(*next == '\0' || *next == '#' || *next == '.' || starts (next, "::")
           || starts (next, " [clone"))
      || at[-1] == '.')
    {
      g_string_append_len (self->out, at, end - at);
      return end;
    }
  g_string_erase (self->out, self->start, self->after_space - self->start);
  self->after_space = self->start;
  self->in_operator = FALSE;
  return next;
}

/* Appends a Rust type's path, up to its own arguments or @end.  FALSE if it has no path. */
static gboolean
take_rust_path (Shortener *self, const char *at, const char *end)
{
  const char *stop;

  at += strspn (at, "&*");
  at += starts (at, "mut ") || starts (at, "dyn ") ? 4 : 0;
  for (stop = at; stop < end && (is_word (*stop) || *stop == ':');)
    stop++;
  if (memchr (at, ':', stop - at) == NULL)
    return FALSE;
  g_string_append_len (self->out, at, stop - at);
  g_string_append (self->out, *stop == '<' ? "<…>" : "");
  return TRUE;
}

/* "<Type as Trait>" becomes the type, or for a built-in type or a parameter, the trait. */
static void
take_rust_impl (Shortener *self, const char *at, const char *end)
{
  const char *trait = g_strrstr_len (at, end - at, " as ");

  if (!take_rust_path (self, at + 1, end) && !(trait && take_rust_path (self, trait + 4, end)))
    g_string_append_len (self->out, at, end - at);
}

static const char *
take_angle (Shortener *self, const char *at, const char *end)
{
  gboolean is_segment = at - self->name >= 2 && starts (at - 2, "::");

  if (at == self->name && starts (end, "::"))
    take_rust_impl (self, at, end);
  else if (at == self->name || starts (at, "<lambda") || (!is_segment && strchr (".:", at[-1]))
           || (at[-1] == ' ' && !self->in_operator))
    g_string_append_len (self->out, at, end - at);
  else if (is_segment && starts (at, "<impl "))
    g_string_append (self->out, "<impl>");
  else
    {
      if (is_segment && g_str_has_suffix (self->out->str, "::"))
        g_string_truncate (self->out, self->out->len - 2);
      g_string_append (self->out, "<…>");
    }
  return end;
}

/* What follows a mark that says nothing of which function this is, or else @at. */
static const char *
skip_noise (const char *name, const char *at)
{
  static const char *const namespaces[] = { "`anonymous namespace'::", "__cxx11::", "__1::" };

  if (starts (at, "[abi:") || starts (at, " [clone "))
    return at + strcspn (at, "]") + (strchr (at, ']') != NULL);
  for (guint i = 0; i < G_N_ELEMENTS (namespaces) && (at == name || !is_word (at[-1])); i++)
    if (starts (at, namespaces[i]))
      return at + strlen (namespaces[i]);
  if (starts (at, "::h") && strspn (at + 3, "0123456789abcdef") == RUST_HASH_LENGTH
      && at[3 + RUST_HASH_LENGTH] == '\0')
    return at + 3 + RUST_HASH_LENGTH;
  return at;
}

static gboolean
shorten (Shortener *self)
{
  for (const char *at = self->name, *end; *at != '\0';)
    {
      gsize length = measure_operator (self->name, at);

      if (length > 0)
        {
          g_string_append_len (self->out, at, length);
          self->in_operator = TRUE;
          at += length;
        }
      else if ((end = skip_noise (self->name, at)) != at)
        at = end;
      else if (*at == '(' || *at == '<')
        {
          if ((end = skip_brackets (self->name, at)) == NULL)
            return FALSE;
          at = *at == '(' ? take_round (self, at, end) : take_angle (self, at, end);
        }
      else
        {
          g_string_append_c (self->out, *at);
          if (*at++ == ' ' && !self->in_operator)
            self->after_space = self->out->len;
        }
    }
  return self->out->len > self->start;
}

char *
gb_shorten_function (const char *name)
{
  gsize module = strcspn (name, "!<(:");
  g_autoptr (GString) out = g_string_new_len (name, module);

  module = name[module] == '!' && !g_str_has_suffix (out->str, OPERATOR) ? module + 1 : 0;
  g_string_append_len (g_string_truncate (out, 0), name, module);
  return g_strdup (shorten (&(Shortener){ name + module, out, module, module }) ? out->str : name);
}

char *
gb_shorten_line (const char *line)
{
  /* Every folder of a project may have one of these. */
  static const char *const common[] = { "mod.rs:", "index.js:", "__init__.py" };
  const char *name = strchr (line, ':') != NULL || *line == '/' ? gb_base_name (line) : line;

  for (guint i = 0; i < G_N_ELEMENTS (common); i++)
    if (name > line && starts (name, common[i]))
      for (name--; name > line && name[-1] != '/' && name[-1] != '\\';)
        name--;
  return g_strdup (name);
}
