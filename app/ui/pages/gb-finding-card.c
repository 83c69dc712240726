/* gb-finding-card.c: one finding.  Amounts keep their width, and names give way. */
#include "ui/pages/gb-finding-card.h"

#include "ui/widgets/gb-widgets.h"

#define MAX_LINES 5
#define MAX_TAB_NAME 20

struct _GbFindingCard
{
  GtkBox parent_instance;

  GtkWidget *head;
  GtkWidget *icon;
  GtkWidget *title;
  GtkWidget *headline;
  GtkWidget *arrow;
  GtkBox *lines;

  GbSession *session;
  GbFinding *finding;
};

G_DEFINE_FINAL_TYPE (GbFindingCard, gb_finding_card, GTK_TYPE_BOX)

/* A site opens to its callers. */
static void
open_finding (GbFindingCard *self)
{
  g_autoptr (GbView) view = gb_view_copy (self->finding->view);

  if (g_strcmp0 (view->group[0], "blame") == 0)
    gb_view_place_column (view, "stack", TRUE, G_MAXUINT);
  gb_session_open_view (self->session, &(GbViewRequest){ view, self->finding->title,
                                                         self->finding->culprits->len > 0 });
}

static void
open_culprit (GtkWidget *widget, const char *action, GVariant *index)
{
  GbFindingCard *self = GB_FINDING_CARD (widget);
  const GbCulprit *culprit = self->finding->culprits->pdata[g_variant_get_uint32 (index)];
  gboolean is_long = culprit->place != NULL && strlen (culprit->name) > MAX_TAB_NAME;
  g_autofree char *title =
      g_strdup_printf ("%s: %s", self->finding->title, is_long ? culprit->place : culprit->name);

  gb_session_open_view (self->session, &(GbViewRequest){ culprit->view, title, TRUE });
}

/* One label, so that a long name loses its start and stays beside its place. */
static GtkWidget *
new_site (const GbCulprit *culprit)
{
  g_autofree char *name = g_utf8_make_valid (culprit->name, (gssize) strnlen (culprit->name, 1500));
  g_autofree char *place = g_utf8_make_valid (culprit->place ?: "", -1);
  g_autofree char *markup =
      g_markup_printf_escaped ("%s  <span alpha='60%%'>%s</span>", name, place);

  return g_object_new (GTK_TYPE_LABEL, "label", markup, "use-markup", TRUE, "xalign", 0.f,
                       "hexpand", TRUE, "single-line-mode", TRUE, "ellipsize",
                       PANGO_ELLIPSIZE_START, "max-width-chars", 36, NULL);
}

static GtkWidget *
new_line (const GbCulprit *culprit, guint index, GtkSizeGroup *amounts)
{
  GtkWidget *amount =
      g_object_new (GTK_TYPE_LABEL, "label", culprit->amount, "xalign", 1.f, "css-classes",
                    (const char *[]){ "amount", "numeric", NULL }, NULL);
  GtkWidget *remark =
      g_object_new (GTK_TYPE_LABEL, "label", culprit->remark, "xalign", 1.f, "justify",
                    GTK_JUSTIFY_RIGHT, "wrap", culprit->place == NULL, "max-width-chars", 26,
                    "css-classes", (const char *[]){ "dim-label", "caption", NULL }, NULL);
  GtkWidget *line = gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 10, NULL, amount,
                                       new_site (culprit), remark, NULL);
  g_autofree char *words =
      g_strjoin (" ", culprit->amount ?: "", culprit->name, culprit->place, NULL);
  g_autofree char *whole =
      g_strjoin ("\n", culprit->blame ?: culprit->name, culprit->blame_line, NULL);
  g_autofree char *valid = g_utf8_make_valid (words, -1), *tip = gb_widget_dup_tip (whole);

  gtk_size_group_add_widget (amounts, amount);
  if (culprit->view != NULL)
    {
      line = g_object_new (GTK_TYPE_BUTTON, "child", line, "has-frame", FALSE, "action-target",
                           g_variant_new_uint32 (index), "action-name", "finding.open", NULL);
      gtk_widget_set_cursor_from_name (line, "pointer");
      gb_widget_set_name (line, valid);
    }
  gtk_widget_set_tooltip_text (line, tip);
  gtk_widget_add_css_class (line, "line");
  return line;
}

static void
gb_finding_card_finalize (GObject *object)
{
  gb_finding_free (GB_FINDING_CARD (object)->finding);
  G_OBJECT_CLASS (gb_finding_card_parent_class)->finalize (object);
}

static void
gb_finding_card_class_init (GbFindingCardClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gb_finding_card_finalize;
  gb_template_use (klass, "pages/gb-finding-card.ui");
  gb_template_bind (klass, GbFindingCard, head);
  gb_template_bind (klass, GbFindingCard, icon);
  gb_template_bind (klass, GbFindingCard, title);
  gb_template_bind (klass, GbFindingCard, headline);
  gb_template_bind (klass, GbFindingCard, arrow);
  gb_template_bind (klass, GbFindingCard, lines);
  gtk_widget_class_bind_template_callback (klass, open_finding);
  gtk_widget_class_install_action (GTK_WIDGET_CLASS (klass), "finding.open", "u", open_culprit);
}

static void
gb_finding_card_init (GbFindingCard *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
gb_finding_card_new (GbSession *session, GbFinding *finding)
{
  GbFindingCard *self = g_object_new (GB_TYPE_FINDING_CARD, NULL);
  g_autoptr (GtkSizeGroup) amounts = gtk_size_group_new (GTK_SIZE_GROUP_HORIZONTAL);
  g_autofree char *name = NULL;

  self->session = session;
  self->finding = finding;
  gb_widget_set_text (self->title, finding->title);
  gb_widget_set_text (self->headline, finding->headline);
  name =
      g_strdup_printf ("%s: %s", finding->title, gtk_label_get_text (GTK_LABEL (self->headline)));
  gb_widget_set_name (self->head, name);
  gtk_widget_set_visible (self->icon, finding->is_warning);
  gtk_widget_set_visible (self->arrow, finding->view != NULL);
  g_object_set (self->head, "can-target", finding->view != NULL, "focusable", finding->view != NULL,
                NULL);
  gtk_widget_set_cursor_from_name (self->head, "pointer");

  for (guint i = 0; i < MIN (finding->culprits->len, MAX_LINES); i++)
    {
      const GbCulprit *culprit = finding->culprits->pdata[i];

      gtk_box_append (self->lines, g_str_equal (finding->id, GB_FINDING_GAPS)
                                       ? gb_widget_new_paragraph (culprit->name, "line")
                                       : new_line (culprit, i, amounts));
    }
  return GTK_WIDGET (self);
}
