VERSION = 3.2.0
GPU_TARGETS = 80
PREFIX = /usr/local
LIBDIR = lib

build/program: main.c build/libmine.a
	$(LINK.c) $^ -o $@

build/mine.o: mine.c build/demo_images.h
	$(COMPILE.c) -Ibuild $< -o $@

build/gen/factor.h: factor.h.in
	install -D -m 644 $< $@

build/demo_images.c build/demo_images.h build/tuning.o &: build/gen/factor.h FORCE
	+cupack build kernels -o build/demo.tree --flat build --external gen=build/gen \
	  --cxx '$(CXX) $(CPPFLAGS) $(CXXFLAGS) $(LDFLAGS)' --targets $(GPU_TARGETS) \
	  --package-version $(VERSION) --libdir $(LIBDIR)

build/libmine.a: build/mine.o build/demo_images.o build/tuning.o
	$(AR) rcs $@ $^

install: build/libmine.a
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/$(LIBDIR) $<
	cupack install build/demo.tree --prefix $(PREFIX) --allow-unsigned --allow-downgrade --allow-foreign-host

.PHONY: FORCE install
