# libcupack: the loader layer with the layers that it uses, as one static and one shared library.
