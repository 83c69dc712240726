/* gb-widgets.c: small helpers for widgets and menus. */
#include "ui/widgets/gb-widgets.h"

#define MAX_ITEM_CHARACTERS 60
#define MAX_LABEL_BYTES 4000 /* Pango shapes all of a text before cutting it off */
#define MAX_TIP_BYTES 1500
#define MAX_TIP_COLUMNS 80
#define ANY_BUTTON (GDK_BUTTON1_MASK | GDK_BUTTON2_MASK | GDK_BUTTON3_MASK)

void
gb_widget_set_text (GtkWidget *label, const char *text)
{
  g_autofree char *valid =
      g_utf8_make_valid (text ?: "", (gssize) strnlen (text ?: "", MAX_LABEL_BYTES));

  gtk_label_set_text (GTK_LABEL (label), valid);
}

static GtkWidget *
finish_label (GtkWidget *label, const char *text, const char *css_class)
{
  gtk_label_set_xalign (GTK_LABEL (label), 0);
  gb_widget_set_text (label, text);
  if (css_class != NULL)
    gtk_widget_add_css_class (label, css_class);
  return label;
}

GtkWidget *
gb_widget_new_label (const char *text, const char *css_class)
{
  return finish_label (g_object_new (GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END,
                                     "single-line-mode", TRUE, NULL),
                       text, css_class);
}

GtkWidget *
gb_widget_new_paragraph (const char *text, const char *css_class)
{
  return finish_label (
      g_object_new (GTK_TYPE_LABEL, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL), text,
      css_class);
}

char *
gb_widget_dup_tip (const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, (gssize) strnlen (text, MAX_TIP_BYTES));
  GString *tip = g_string_new (NULL);
  guint column = 0;

  for (const char *c = valid; *c != '\0'; c = g_utf8_next_char (c))
    {
      gboolean breaks = *c == '\n' || (*c == ' ' && column >= MAX_TIP_COLUMNS * 3 / 4);

      if (breaks || column == MAX_TIP_COLUMNS)
        {
          g_string_append_c (tip, '\n');
          column = 0;
        }
      if (!breaks)
        {
          g_string_append_unichar (tip, g_utf8_get_char (c));
          column++;
        }
    }
  return g_string_free (tip, FALSE);
}

void
gb_widget_set_name (GtkWidget *widget, const char *name)
{
  gtk_accessible_update_property (GTK_ACCESSIBLE (widget), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
}

void
gb_widget_show_text (GtkWidget *label, const char *text)
{
  gb_widget_set_text (label, text);
  gtk_widget_set_visible (label, text != NULL && *text != '\0');
}

void
gb_widget_set_class (GtkWidget *widget, const char *css_class, gboolean wanted)
{
  (wanted ? gtk_widget_add_css_class : gtk_widget_remove_css_class) (widget, css_class);
}

gboolean
gb_widget_holds_focus (GtkWidget *widget)
{
  GtkRoot *root = gtk_widget_get_root (widget);
  GtkWidget *focus = root != NULL ? gtk_root_get_focus (root) : NULL;

  return focus != NULL && (focus == widget || gtk_widget_is_ancestor (focus, widget));
}

void
gb_widget_release_focus (GtkWidget *widget)
{
  if (gb_widget_holds_focus (widget))
    gtk_root_set_focus (gtk_widget_get_root (widget), NULL);
}

static void
on_mapping (GtkWidget *page, gpointer is_hidden)
{
  gtk_accessible_update_state (GTK_ACCESSIBLE (page), GTK_ACCESSIBLE_STATE_HIDDEN,
                               is_hidden != NULL, -1);
}

GtkWidget *
gb_widget_mute_while_covered (GtkWidget *page)
{
  g_signal_connect (page, "map", G_CALLBACK (on_mapping), NULL);
  g_signal_connect (page, "unmap", G_CALLBACK (on_mapping), page);
  on_mapping (page, page);
  return page;
}

GtkWidget *
gb_widget_new_box (GtkOrientation orientation, int spacing, const char *css_class, ...)
{
  GtkWidget *box = gtk_box_new (orientation, spacing), *child;
  va_list children;

  if (css_class != NULL)
    gtk_widget_add_css_class (box, css_class);
  va_start (children, css_class);
  while ((child = va_arg (children, GtkWidget *)) != NULL)
    gtk_box_append (GTK_BOX (box), child);
  va_end (children);
  return box;
}

void
gb_widget_set_menu_label (GtkMenuButton *button, const char *label)
{
  if (g_strcmp0 (gtk_menu_button_get_label (button), label) != 0)
    gtk_menu_button_set_label (button, label);
}

void
gb_widget_clear_box (GtkWidget *box)
{
  GtkWidget *child;

  while ((child = gtk_widget_get_first_child (box)) != NULL)
    gtk_box_remove (GTK_BOX (box), child);
}

static char *
dup_brief (const char *text)
{
  char *valid = g_strdelimit (g_utf8_make_valid (text, -1), "\r\n", ' ');

  if (g_utf8_strlen (valid, -1) > MAX_ITEM_CHARACTERS)
    memcpy (g_utf8_offset_to_pointer (valid, MAX_ITEM_CHARACTERS - 2), "…", sizeof "…");
  return valid;
}

void
gb_widget_add_choice (GtkDropDown *drop_down, const char *text)
{
  gtk_string_list_take (GTK_STRING_LIST (gtk_drop_down_get_model (drop_down)), dup_brief (text));
}

static gboolean
has_mnemonic (GMenuModel *menu, char letter)
{
  for (int i = 0; i < g_menu_model_get_n_items (menu); i++)
    {
      g_autoptr (GMenuModel) section = g_menu_model_get_item_link (menu, i, G_MENU_LINK_SECTION);
      g_autofree char *label = NULL;
      const char *mark = NULL;

      if (g_menu_model_get_item_attribute (menu, i, G_MENU_ATTRIBUTE_LABEL, "s", &label))
        mark = strchr (label, '_');
      while (mark != NULL && mark[1] == '_')
        mark = strchr (mark + 2, '_');
      if ((mark != NULL && g_ascii_tolower (mark[1]) == g_ascii_tolower (letter))
          || (section != NULL && has_mnemonic (section, letter)))
        return TRUE;
    }
  return FALSE;
}

char *
gb_widget_dup_mnemonic (GMenuModel *menu, const char *text)
{
  g_autofree char *brief = dup_brief (text);
  GString *label = g_string_new (brief);

  g_string_replace (label, "_", "__", 0);
  for (int initials_only = 1; initials_only >= 0; initials_only--)
    for (gsize i = 0; i < label->len; i++)
      if (g_ascii_isalnum (label->str[i]) && (!initials_only || i == 0 || label->str[i - 1] == ' ')
          && !has_mnemonic (menu, label->str[i]))
        return g_string_free (g_string_insert_c (label, i, '_'), FALSE);
  return g_string_free (label, FALSE);
}

void
gb_widget_append_item (GMenu *menu, const char *text, const char *action, const char *target)
{
  g_autofree char *label = gb_widget_dup_mnemonic (G_MENU_MODEL (menu), text);
  g_autoptr (GMenuItem) item = g_menu_item_new (label, NULL);

  g_menu_item_set_action_and_target_value (
      item, action, g_variant_new_take_string (g_utf8_make_valid (target, -1)));
  g_menu_append_item (menu, item);
}

typedef struct
{
  GtkWidget *popover;
  guint drop_source;
} Popup;

static void
popup_free (gpointer data)
{
  Popup *popup = data;

  g_signal_handlers_disconnect_by_data (popup->popover, popup);
  g_clear_handle_id (&popup->drop_source, g_source_remove);
  gtk_widget_unparent (popup->popover);
  g_free (popup);
}

void
gb_widget_drop_menu (GtkWidget *parent)
{
  g_object_set_data (G_OBJECT (parent), "gb-popup", NULL);
}

/* A closed popover can keep the focus and swallow the next click, so it goes as soon as the chosen
 * action has run. */
static void
on_popup_closed (Popup *popup)
{
  GtkWidget *parent = gtk_widget_get_parent (popup->popover);

  gtk_widget_grab_focus (parent);
  if (popup->drop_source == 0)
    popup->drop_source = g_timeout_add_once (0, (GSourceOnceFunc) gb_widget_drop_menu, parent);
}

void
gb_widget_show_popover (GtkWidget *parent, GtkWidget *popover, double x, double y)
{
  Popup *popup = g_new0 (Popup, 1);

  popup->popover = popover;
  g_object_set_data_full (G_OBJECT (parent), "gb-popup", popup, popup_free);
  g_object_set (popup->popover, "has-arrow", FALSE, "halign", GTK_ALIGN_START, "pointing-to",
                &(GdkRectangle){ x + 2, y + 2, 1, 1 }, NULL);
  gtk_widget_set_parent (popup->popover, parent);
  g_signal_connect_swapped (popup->popover, "closed", G_CALLBACK (on_popup_closed), popup);
  gtk_popover_popup (GTK_POPOVER (popup->popover));
}

void
gb_widget_popup (GtkWidget *parent, GMenuModel *menu, double x, double y)
{
  gb_widget_show_popover (parent, gtk_popover_menu_new_from_model (menu), x, y);
}

gboolean
gb_widget_has_open_menu (GtkWidget *parent)
{
  const Popup *popup = g_object_get_data (G_OBJECT (parent), "gb-popup");

  return popup != NULL && gtk_widget_get_visible (popup->popover);
}

/* After a layout GTK makes up a motion, without a time, from the pointer's present state.  That
 * state can be ahead of the events: if the button is already up, the motion comes between the press
 * and the release and cancels every gesture. */
static gboolean
stop_early_motion (GtkEventController *controller, GdkEvent *event, gboolean *is_held)
{
  GdkEventType type = gdk_event_get_event_type (event);

  if (type == GDK_BUTTON_PRESS || type == GDK_BUTTON_RELEASE)
    *is_held = type == GDK_BUTTON_PRESS;
  else if (type == GDK_MOTION_NOTIFY && (gdk_event_get_modifier_state (event) & ANY_BUTTON) == 0)
    {
      if (gdk_event_get_time (event) == GDK_CURRENT_TIME)
        return *is_held;
      *is_held = FALSE; /* a menu or a drag took the release */
    }
  return GDK_EVENT_PROPAGATE;
}

void
gb_widget_guard_clicks (GtkWidget *window)
{
  GtkEventController *controller = gtk_event_controller_legacy_new ();
  gboolean *is_held = g_new0 (gboolean, 1);

  g_object_set_data_full (G_OBJECT (controller), "gb-is-held", is_held, g_free);
  gtk_event_controller_set_propagation_phase (controller, GTK_PHASE_CAPTURE);
  g_signal_connect (controller, "event", G_CALLBACK (stop_early_motion), is_held);
  gtk_widget_add_controller (window, controller);
}

char *
gb_widget_dup_folder (const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path), *brief = NULL;
  const char *home = g_get_home_dir ();
  gsize length = strlen (home);

  if (length > 1 && g_str_has_prefix (folder, home) && strchr ("/", folder[length]) != NULL)
    brief = g_strconcat ("~", folder + length, NULL);
  return g_filename_display_name (brief != NULL ? brief : folder);
}
