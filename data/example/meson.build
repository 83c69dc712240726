# Copied, so that the window finds the example in a build folder too.
foreach name : ['example.goldbar', 'lantern.c']
  fs.copyfile(name, install: true, install_dir: get_option('datadir') / 'goldbar/example')
endforeach
