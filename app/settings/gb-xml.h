/* gb-xml.h: a small XML file as a tree of elements that know their lines.
 *
 * Text between elements is dropped.  No DTD is read, so only the standard entities expand.
 */
#pragma once

#include "base/gb-error.h"

typedef struct GbXml GbXml;
struct GbXml
{
  char *name; /* without its namespace prefix */
  GStrv keys;
  GStrv values;
  guint line;
  GbXml *parent;
  GbXml *first_child;
  GbXml *last_child;
  GbXml *next;
};

/* The root element.  Messages call the file @name. */
GbXml *gb_xml_parse (GBytes *bytes, const char *name, GError **error);
void gb_xml_free (GbXml *self);

/* These ignore case.  A missing attribute is NULL. */
gboolean gb_xml_is (const GbXml *self, const char *name);
const char *gb_xml_get (const GbXml *self, const char *key);
gboolean gb_xml_says (const GbXml *self, const char *key, const char *value);

/* These leave @value alone if the attribute is missing, and fail, naming the file @name, if it is
 * something else. */
gboolean gb_xml_get_int (const GbXml *self, const char *key, int *value, const char *name,
                         GError **error);
gboolean gb_xml_get_boolean (const GbXml *self, const char *key, gboolean *value, const char *name,
                             GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbXml, gb_xml_free)
