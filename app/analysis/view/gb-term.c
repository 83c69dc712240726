/* gb-term.c: the parser of filters.
 *
 * In quotes, a backslash escapes only a quote or another backslash, so that most Windows paths can
 * be typed as they are.
 */
#include "analysis/view/gb-term-internal.h"

#include "base/gb-units.h"

#define NESTING_LIMIT 100
#define TERM_LIMIT 20000
#define HELD_BY "held_by " /* before the name of a flip, for one of that column */

typedef struct
{
  const GbTable *table;
  const char *query;
  const char *at;
  guint depth;
  guint n_terms;
  char *mistake; /* found at `at` */
} Parser;

static const struct
{
  const char *text;
  GbTermOp op;
  gboolean negated;
} operators[] = {
  /* A longer spelling comes before any that it starts with. */
  { "<>", GB_TERM_EQUAL, TRUE },
  { "!=", GB_TERM_EQUAL, TRUE },
  { "<=", GB_TERM_AT_MOST },
  { ">=", GB_TERM_AT_LEAST },
  { "~=", GB_TERM_CONTAINS },
  { "~~", GB_TERM_CONTAINS },
  { "~!", GB_TERM_CONTAINS, TRUE },
  { "~<", GB_TERM_STARTS },
  { "~>", GB_TERM_ENDS },
  { "==", GB_TERM_EQUAL },
  { "=", GB_TERM_EQUAL },
  { "<", GB_TERM_LESS },
  { ">", GB_TERM_MORE },
  { "^", GB_TERM_PATH_STARTS },
  { "$", GB_TERM_PATH },
};

static const struct
{
  const char *prefix;
  GbFlip flip;
  gboolean by_module;
} flips[] = {
  { "callers:", GB_FLIP_CALLERS },
  { "callees:", GB_FLIP_CALLEES },
  { "module-callers:", GB_FLIP_CALLERS, TRUE },
  { "module-callees:", GB_FLIP_CALLEES, TRUE },
  { "modules", GB_FLIP_NONE, TRUE },
};

static GbTerm *parse_any (Parser *self);

void
gb_term_free (GbTerm *self)
{
  g_clear_pointer (&self->operands, g_ptr_array_unref);
  g_free (self->text);
  g_free (self->flip_name);
  g_free (self);
}

static GbTerm *
new_term (GbTermOp op, GbTerm *operand)
{
  GbTerm *term = g_new0 (GbTerm, 1);

  term->op = op;
  if (op <= GB_TERM_NOT)
    term->operands = g_ptr_array_new_with_free_func ((GDestroyNotify) gb_term_free);
  if (operand != NULL)
    g_ptr_array_add (term->operands, operand);
  return term;
}

static gpointer
fail_at (Parser *self, const char *place, const char *mistake)
{
  self->at = place;
  self->mistake = g_strdup (mistake);
  return NULL;
}

static char
peek (Parser *self)
{
  while (g_ascii_isspace (*self->at))
    self->at++;
  return *self->at;
}

static gboolean
take_word (Parser *self, const char *word)
{
  gsize length = strlen (word);

  peek (self);
  if (g_ascii_strncasecmp (self->at, word, length) != 0
      || (g_ascii_isalpha (*word) && !strchr (" \t\r\n()[\"", self->at[length])))
    return FALSE;
  self->at += length;
  return TRUE;
}

/* Reads from the opening character to @closer. */
static char *
read_enclosed (Parser *self, char closer)
{
  g_autoptr (GString) text = g_string_new (NULL);
  const char *opening = self->at;

  for (self->at++; *self->at != closer; self->at++)
    {
      if (*self->at == '\0')
        return fail_at (self, opening,
                        closer == ']' ? _ ("This [ is never closed")
                                      : _ ("This quote is never closed"));
      if (*self->at == '\\' && (self->at[1] == closer || self->at[1] == '\\'))
        self->at++;
      g_string_append_c (text, *self->at);
    }
  self->at++;
  return g_strdup (text->str);
}

static char *
read_value (Parser *self)
{
  gsize length;

  if (peek (self) == '"')
    return read_enclosed (self, '"');
  length = strcspn (self->at, " \t\r\n()");
  if (length == 0 || *self->at == '[')
    return fail_at (self, self->at, _ ("A value is missing"));
  self->at += length;
  return g_strndup (self->at - length, length);
}

static gboolean
read_column (Parser *self, GbTerm *term)
{
  const char *place = self->at;
  g_autofree char *name = read_enclosed (self, ']');
  g_autoptr (GError) error = NULL;
  gboolean of_holds;
  const char *flip;

  if (name == NULL)
    return FALSE;
  of_holds = g_str_has_prefix (name, HELD_BY) && gb_column_find (self->table, HELD_BY, NULL);
  flip = name + (of_holds ? strlen (HELD_BY) : 0);
  for (guint i = 0; i < G_N_ELEMENTS (flips); i++)
    if (flips[i].flip ? g_str_has_prefix (flip, flips[i].prefix)
                      : g_str_equal (flip, flips[i].prefix))
      {
        term->column = gb_column_get (of_holds ? GB_COLUMN_HELD_BY : GB_COLUMN_STACK);
        term->flip = flips[i].flip;
        term->by_module = flips[i].by_module;
        term->flip_name = g_strdup (flip + strlen (flips[i].prefix));
        return TRUE;
      }
  if (g_str_has_suffix (name, " modules"))
    {
      name[strlen (name) - strlen (" modules")] = '\0';
      term->by_module = TRUE;
    }

  if (!(term->column = gb_column_find (self->table, name, &error)))
    fail_at (self, place, error->message);
  else if (!gb_column_can_group (&term->column->column))
    fail_at (self, place, _ ("This column belongs to groups, so rows cannot be filtered by it"));
  return self->mistake == NULL;
}

/* Returns what is wrong with the term's value, or NULL. */
static const char *
read_number (GbTerm *term)
{
  GbType type = term->column->column.type;
  gboolean is_hex = g_ascii_strncasecmp (term->text, "0x", 2) == 0;
  gint64 number = 0;

  term->is_tick =
      term->text[0] == '#'
      && (term->column->role == GB_COLUMN_START || term->column->role == GB_COLUMN_END)
      && g_ascii_string_to_unsigned (term->text + 1, 10, 0, G_MAXINT64, &term->number, NULL);
  if (term->is_tick)
    return NULL;
  if (type == GB_TYPE_TIME)
    return gb_parse_time (term->text, GB_SECOND, &number)
               ? NULL
               : _ ("Expected a time, such as 1.5 or 20ms");
  if (type == GB_TYPE_LABEL || type == GB_TYPE_ADDRESS)
    return g_ascii_string_to_unsigned (term->text + 2 * is_hex, is_hex ? 16 : 10, 0, G_MAXUINT64,
                                       &term->number, NULL)
               ? NULL
               : _ ("Expected a number, such as 324 or 0x7f00");
  if (!gb_parse_size (term->text, &number))
    return type == GB_TYPE_BYTES ? _ ("Expected a size, such as 4096 or 1.5MB")
                                 : _ ("Expected a number");
  term->number = number;
  return NULL;
}

static const char *
check_operator (const GbTerm *term)
{
  GbType type = term->column->column.type;

  if (term->op >= GB_TERM_PATH_STARTS && type != GB_TYPE_STACK)
    return _ ("This operator is only for stacks");
  if (term->op >= GB_TERM_CONTAINS && type != GB_TYPE_STACK && type != GB_TYPE_TEXT)
    return _ ("This operator is only for text");
  if (term->op > GB_TERM_EQUAL && term->op < GB_TERM_CONTAINS && type == GB_TYPE_STACK)
    return _ ("Stacks have no order: use :=, :~= or :^");
  return NULL;
}

static GbTerm *
parse_comparison (Parser *self)
{
  g_autoptr (GbTerm) term = new_term (GB_TERM_EQUAL, NULL);
  const char *place, *mistake;
  gboolean has_colon;
  guint i = 0;

  if (!read_column (self, term))
    return NULL;
  has_colon = take_word (self, ":");
  place = self->at;
  while (i < G_N_ELEMENTS (operators) && !g_str_has_prefix (place, operators[i].text))
    i++;
  if (i < G_N_ELEMENTS (operators))
    {
      term->op = operators[i].op;
      self->at += strlen (operators[i].text);
    }
  else if (!has_colon || (*place != '"' && g_ascii_ispunct (*place)))
    return fail_at (self, place, _ ("Expected an operator such as :=, :<>, :<, :> or :~="));
  if ((mistake = check_operator (term)))
    return fail_at (self, place, mistake);

  peek (self);
  place = self->at;
  if (!(term->text = read_value (self)))
    return NULL;
  if (term->op == GB_TERM_EQUAL && *place != '"' && g_str_equal (term->text, "null"))
    g_clear_pointer (&term->text, g_free);
  else if (term->column->column.type != GB_TYPE_TEXT && term->column->column.type != GB_TYPE_STACK
           && (mistake = read_number (term)))
    return fail_at (self, place, mistake);

  if (i < G_N_ELEMENTS (operators) && operators[i].negated)
    return new_term (GB_TERM_NOT, g_steal_pointer (&term));
  return g_steal_pointer (&term);
}

static GbTerm *
parse_bare_word (Parser *self)
{
  static const GbColumnRole searched[] = { GB_COLUMN_STACK, GB_COLUMN_PROCESS };
  const char *place = self->at;
  g_autofree char *text = read_value (self);
  GbTerm *any;

  if (text == NULL)
    return NULL;
  /* Searching for "size:>4" would silently find nothing. */
  if (*place != '"' && g_regex_match_simple ("^\\w*(:?(=|<[\\d>=]|>)|:~)|^[<>&|]", text, 0, 0))
    return fail_at (self, place, _ ("A column's name goes in brackets, as in [size]:>4KB"));

  any = new_term (GB_TERM_OR, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (searched); i++)
    {
      GbTerm *term = new_term (GB_TERM_CONTAINS, NULL);

      term->column = gb_column_get (searched[i]);
      term->text = g_strdup (text);
      g_ptr_array_add (any->operands, term);
    }
  return any;
}

static GbTerm *
parse_one (Parser *self)
{
  g_autoptr (GbTerm) term = NULL;
  const char *place;

  peek (self);
  place = self->at;
  if (++self->depth > NESTING_LIMIT || ++self->n_terms > TERM_LIMIT)
    return fail_at (self, place, _ ("The query is too long or too deeply nested"));

  if (*place == '\0' || *place == ')' || take_word (self, "AND") || take_word (self, "OR"))
    return fail_at (self, place, _ ("A condition is missing"));
  if (take_word (self, "NOT"))
    {
      if ((term = parse_one (self)))
        term = new_term (GB_TERM_NOT, term);
    }
  else if (take_word (self, "("))
    {
      if ((term = parse_any (self)) && !take_word (self, ")"))
        return fail_at (self, place, _ ("This ( is never closed"));
    }
  else
    term = *place == '[' ? parse_comparison (self) : parse_bare_word (self);
  self->depth--;
  return g_steal_pointer (&term);
}

static GbTerm *
parse_any (Parser *self)
{
  g_autoptr (GbTerm) any = new_term (GB_TERM_OR, NULL);
  GbTerm *all = NULL;

  for (;;)
    {
      GbTerm *term = parse_one (self);

      if (term == NULL)
        return NULL;
      if (all == NULL)
        g_ptr_array_add (any->operands, all = new_term (GB_TERM_AND, NULL));
      g_ptr_array_add (all->operands, term);

      if (peek (self) == '\0' || peek (self) == ')')
        break;
      if (take_word (self, "OR") || take_word (self, "||"))
        all = NULL;
      else if (!take_word (self, "AND"))
        take_word (self, "&&");
    }
  return any->operands->len == 1 ? g_ptr_array_steal_index (any->operands, 0)
                                 : g_steal_pointer (&any);
}

GbTerm *
gb_term_parse (const GbTable *table, const char *query, guint *position, GError **error)
{
  g_autofree char *text = g_utf8_make_valid (query, -1);
  Parser parser = { table, text, text };
  g_autoptr (GbTerm) term = peek (&parser) ? parse_any (&parser) : new_term (GB_TERM_AND, NULL);
  guint offset;

  if (term != NULL && peek (&parser) != '\0')
    fail_at (&parser, parser.at, _ ("This ) has no ( before it"));
  if (parser.mistake == NULL)
    return g_steal_pointer (&term);

  offset = g_utf8_pointer_to_offset (text, parser.at);
  if (position != NULL)
    *position = offset;
  gb_fail (error, GB_ERROR_USAGE, _ ("The filter has a mistake at position %u: %s"), offset + 1,
           parser.mistake);
  g_free (parser.mistake);
  return NULL;
}

char *
gb_term_enclose (char opener, const char *text, char closer)
{
  GString *out = g_string_append_c (g_string_new (NULL), opener);

  for (; *text != '\0'; text++)
    {
      if (*text == closer
          || (*text == '\\' && (text[1] == '\0' || text[1] == '\\' || text[1] == closer)))
        g_string_append_c (out, '\\');
      g_string_append_c (out, *text);
    }
  return g_string_free (g_string_append_c (out, closer), FALSE);
}

char *
gb_term_name_stack (const char *column, GbFlip flip, const char *name, gboolean by_module)
{
  gboolean of_holds = g_str_equal (column, "held_by");
  g_autofree char *text = NULL;

  for (guint i = 0; (of_holds || g_str_equal (column, "stack")) && i < G_N_ELEMENTS (flips); i++)
    if (flips[i].flip == flip && flips[i].by_module == !!by_module)
      text = g_strconcat (of_holds ? HELD_BY : "", flips[i].prefix, flip ? name : NULL, NULL);
  if (text == NULL)
    text = g_strconcat (column, by_module ? " modules" : NULL, NULL);
  return gb_term_enclose ('[', text, ']');
}
