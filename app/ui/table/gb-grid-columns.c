/* gb-grid-columns.c: a table's columns, and where each is on screen. */
#include "ui/table/gb-grid-columns.h"

#define MAX_TEXT_WIDTH 340
#define MIN_TEXT_WIDTH 90
#define GOOD_NAME_WIDTH 260
#define MIN_NAME_WIDTH 130
#define MIN_KEY_WIDTH 52
#define MIN_SCROLLING_WIDTH 140 /* keys scroll too, if they would leave less than this */
#define EDGE_REACH 6

static void
free_slots (GbColumns *self)
{
  for (guint i = 0; i < self->n_slots; i++)
    {
      g_free (self->slots[i].id);
      g_free (self->slots[i].title);
    }
  g_clear_pointer (&self->slots, g_free);
  self->n_slots = 0;
}

void
gb_columns_init (GbColumns *self)
{
  *self = (GbColumns){ .bar = GB_NO_SLOT,
                       .widths = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
}

void
gb_columns_clear (GbColumns *self)
{
  free_slots (self);
  g_clear_pointer (&self->widths, g_hash_table_unref);
}

gboolean
gb_columns_set (GbColumns *self, const GArray *headings)
{
  const GbHeading *heading = (const GbHeading *) headings->data;
  gboolean same = headings->len == self->n_slots;

  for (guint i = 0; same && i < headings->len; i++)
    {
      same = heading[i].kind == self->slots[i].kind
             && g_str_equal (heading[i].title, self->slots[i].title);
      self->slots[i].sort = heading[i].sort;
    }
  if (same)
    return FALSE;

  free_slots (self);
  *self = (GbColumns){ g_new (GbSlot, headings->len), headings->len, .bar = GB_NO_SLOT,
                       .widths = self->widths };
  for (guint i = 0; i < headings->len; i++, heading++)
    {
      gboolean is_bar = heading->kind == GB_HEADING_BAR;

      self->slots[i] = (GbSlot){ is_bar ? NULL : g_strdup (heading->id ?: heading->title),
                                 g_strdup (heading->title),
                                 heading->kind,
                                 heading->help,
                                 heading->field,
                                 heading->sort };
      self->n_keys += heading->kind == GB_HEADING_KEY;
      self->first_datum += heading->kind == GB_HEADING_KEY || is_bar;
      if (is_bar)
        self->bar = i;
    }
  return TRUE;
}

gboolean
gb_slot_is_number (const GbSlot *self)
{
  return self->kind >= GB_HEADING_NUMBER && self->kind <= GB_HEADING_CHANGE;
}

static int
get_chosen_width (const GbColumns *self, const GbSlot *slot)
{
  return slot->id == NULL ? GB_BAR_WIDTH
                          : GPOINTER_TO_INT (g_hash_table_lookup (self->widths, slot->id));
}

/* The last key yields that part to a wide column of data, and is then as wide as its labels. */
static gboolean
is_elastic (const GbColumns *self, guint index)
{
  gboolean has_wide = FALSE;

  for (guint i = 0; i < self->n_slots; i++)
    has_wide |= self->slots[i].kind == GB_HEADING_WIDE;
  return get_chosen_width (self, &self->slots[index]) == 0
         && (has_wide ? self->slots[index].kind == GB_HEADING_WIDE : index + 1 == self->n_keys);
}

/* At each further @squeeze something more gives way: texts and titles, and last of all names. */
static int
get_width (const GbColumns *self, guint index, int squeeze)
{
  const GbSlot *slot = &self->slots[index];
  int content = MAX (slot->content_width, GB_MIN_COLUMN_WIDTH),
      natural = MAX (content, slot->title_width);

  if (get_chosen_width (self, slot) != 0)
    return get_chosen_width (self, slot);
  if (is_elastic (self, index))
    return squeeze < 2 ? GOOD_NAME_WIDTH : MIN_NAME_WIDTH;
  if (gb_slot_is_number (slot))
    return squeeze < 1 ? natural : MAX (content, MIN (natural, MIN_TEXT_WIDTH));
  if (index + 1 < self->n_keys)
    return squeeze < 2 ? slot->title_width : MIN (slot->title_width, MIN_KEY_WIDTH);
  return MIN (natural, squeeze < 1                           ? MAX_TEXT_WIDTH
                       : squeeze < 2 || index < self->n_keys ? 2 * MIN_TEXT_WIDTH
                                                             : MIN_TEXT_WIDTH);
}

/* Without an elastic column, the width that is left goes to the texts that are still cut. */
static void
widen_cut_texts (GbColumns *self, int width)
{
  for (guint i = self->first_datum; i < self->n_slots && self->total < width; i++)
    if (get_chosen_width (self, &self->slots[i]) == 0)
      {
        int extra =
            CLAMP (self->slots[i].content_width - self->slots[i].width, 0, width - self->total);

        self->slots[i].width += extra;
        self->total += extra;
      }
}

static void
choose_widths (GbColumns *self, int width)
{
  int n_elastic = 0;

  self->total = G_MAXINT;
  for (int squeeze = 0; squeeze <= 2 && self->total > width; squeeze++)
    {
      self->total = 0;
      for (guint i = 0; i < self->n_slots; i++)
        self->total += self->slots[i].width = get_width (self, i, squeeze);
    }
  /* What the squeeze has left over goes first to the columns that it can make whole again. */
  for (guint i = 0; i < self->n_slots; i++)
    {
      int missing = get_width (self, i, 0) - self->slots[i].width;

      if (is_elastic (self, i))
        n_elastic++;
      else if (i >= self->first_datum && missing <= width - self->total)
        {
          self->slots[i].width += missing;
          self->total += missing;
        }
    }
  for (guint i = 0; i < self->n_slots && n_elastic > 0; i++)
    if (is_elastic (self, i))
      {
        int extra = MAX (width - self->total, 0) / n_elastic--;

        self->slots[i].width += extra;
        self->total += extra;
      }
  widen_cut_texts (self, width);
}

void
gb_columns_place (GbColumns *self, int width, int scroll)
{
  int x = 0;

  choose_widths (self, width);
  scroll = CLAMP (scroll, 0, MAX (self->total - width, 0));
  self->frozen = 0;
  for (guint i = 0; i < self->first_datum; i++)
    self->frozen += self->slots[i].width;
  if (self->frozen > width - MIN_SCROLLING_WIDTH)
    self->frozen = 0;

  for (guint i = 0; i < self->n_slots; i++)
    {
      self->slots[i].x = x < self->frozen ? x : x - scroll;
      x += self->slots[i].width;
    }
}

int
gb_columns_get_label_width (const GbColumns *self, guint key)
{
  const GbSlot *last = &self->slots[self->n_keys - 1];

  return last->x + last->width - self->slots[key].x;
}

guint
gb_columns_get_slot_at (const GbColumns *self, double x)
{
  /* Frozen slots come first, and so hide those that have scrolled beneath them. */
  for (guint i = 0; i < self->n_slots; i++)
    if (x >= self->slots[i].x && x < self->slots[i].x + self->slots[i].width)
      return i;
  return GB_NO_SLOT;
}

guint
gb_columns_get_edge_at (const GbColumns *self, double x)
{
  guint here = gb_columns_get_slot_at (self, x);
  guint before = gb_columns_get_slot_at (self, x - EDGE_REACH / 2.0);

  if (self->bar != GB_NO_SLOT && (here == self->bar || before == self->bar))
    return GB_NO_SLOT;
  if (here != before)
    return before;
  if (here != GB_NO_SLOT && x >= self->slots[here].x + self->slots[here].width - EDGE_REACH)
    return here;
  return GB_NO_SLOT;
}

guint
gb_columns_get_drop_at (const GbColumns *self, guint from, double x)
{
  guint over = gb_columns_get_slot_at (self, x);
  guint gap;

  if (over == GB_NO_SLOT)
    return x <= 0 ? 0 : self->n_slots - 1;
  gap = over + (x >= self->slots[over].x + self->slots[over].width / 2.0);
  return gap > from ? gap - 1 : gap;
}

GPtrArray *
gb_columns_move (const GbColumns *self, guint from, guint to, GError **error)
{
  g_autoptr (GPtrArray) order = g_ptr_array_new ();

  for (guint i = 0; i < self->n_slots; i++)
    if (i != from)
      g_ptr_array_add (order, &self->slots[i]);
  g_ptr_array_insert (order, (int) to, &self->slots[from]);

  for (GbSlot **slot = (GbSlot **) order->pdata; (*slot)->id != NULL; slot++)
    if ((*slot)->field.column != NULL
        && ((*slot)->field.aggregate != GB_AGGREGATE_DEFAULT
            || !gb_column_can_group ((*slot)->field.column)))
      {
        gb_fail (error, GB_ERROR_USAGE, _ ("%s describes a group, so it cannot be grouped by"),
                 (*slot)->title);
        return NULL;
      }
  return g_steal_pointer (&order);
}
