<?xml version="1.0" encoding="UTF-8"?>
<schemalist>
  <schema id="org.goldbar.Goldbar" path="/org/goldbar/Goldbar/">
    <key name="theme" type="s">
      <choices>
        <choice value="system"/>
        <choice value="light"/>
        <choice value="dark"/>
      </choices>
      <default>'system'</default>
      <summary>Light, dark or the setting of the desktop</summary>
    </key>
    <key name="width" type="i">
      <range min="0" max="16384"/>
      <default>0</default>
      <summary>The width of the last window, or 0 before the first</summary>
    </key>
    <key name="height" type="i">
      <range min="0" max="16384"/>
      <default>0</default>
      <summary>Its height</summary>
    </key>
    <key name="maximized" type="b">
      <default>false</default>
      <summary>Whether it was maximized</summary>
    </key>
    <key name="explorer" type="b">
      <default>true</default>
      <summary>Whether the Graph Explorer is shown where there is room</summary>
    </key>
    <key name="explorer-width" type="i">
      <range min="0" max="16384"/>
      <default>224</default>
      <summary>Its width</summary>
    </key>
    <key name="record-program" type="s">
      <default>''</default>
      <summary>The program last recorded</summary>
    </key>
    <key name="record-arguments" type="s">
      <default>''</default>
      <summary>Its arguments</summary>
    </key>
    <key name="record-folder" type="s">
      <default>''</default>
      <summary>Its working folder</summary>
    </key>
    <key name="upgraded" type="b">
      <default>false</default>
      <summary>Whether the window.ini of version 0.1 has been read</summary>
    </key>
  </schema>
</schemalist>
