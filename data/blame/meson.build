blame_resources = gnome.compile_resources('gb-blame-resources', 'blame.gresource.xml',
  c_name: 'gb_blame',
)
