VERSION = 3.2.0
GPU_TARGETS = 80
PREFIX = /usr/local
LIBDIR = lib

build/program: main.c build/libmine.a
	$(LINK.c) $^ -o $@

build/mine.o: mine.c build/demo/demo_images.h
	$(COMPILE.c) -Ibuild/demo $< -o $@

build/gen/factor.h: factor.h.in
	install -D -m 644 $< $@

quote = '$(subst ','\'',$(1))'

build/demo/demo_images.c build/demo/demo_images.h build/demo/tuning.o &: build/gen/factor.h FORCE
	+cupack build kernels -o build/demo.tree --flat build/demo --external gen=build/gen \
	  --cc $(call quote,$(CC) $(CPPFLAGS) $(CFLAGS)) \
	  --cxx $(call quote,$(CXX) $(CPPFLAGS) $(CXXFLAGS) $(LDFLAGS)) \
	  --targets $(call quote,$(GPU_TARGETS)) --package-version $(call quote,$(VERSION)) \
	  --project-libdir $(call quote,$(LIBDIR))

build/libmine.a: build/mine.o build/demo/demo_images.o build/demo/tuning.o
	$(AR) rcs $@ $^

install: build/libmine.a
	install -D -m 644 -t $(call quote,$(DESTDIR)$(PREFIX)/$(LIBDIR)) $<
	cupack install build/demo.tree --prefix $(call quote,$(PREFIX)) \
	  --allow-unsigned --allow-downgrade --allow-foreign-host

.PHONY: FORCE install
