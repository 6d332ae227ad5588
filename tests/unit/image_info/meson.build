executable('image-dump', 'dump.cpp', dependencies: layers_dep)
