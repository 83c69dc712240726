<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/goldbar/blame">
    <file>owners.rules</file>
  </gresource>
</gresources>
