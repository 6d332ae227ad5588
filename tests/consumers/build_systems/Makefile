CPPFLAGS += -Ibuild $(shell pkg-config --cflags libcupack)
LDLIBS += $(shell pkg-config --libs libcupack)

build/demo: main.c build/demo.stamp
	$(LINK.c) main.c build/demo_embed.c build/libtuning.a $(LDLIBS) -o $@

build/demo.stamp:
	cupack build kernels -o build/demo.tree --stamp $@ --depfile build/demo.d --flat build

install: build/demo
	install -D build/demo "$(DESTDIR)$(PREFIX)/bin/demo"
	cupack install build/demo.tree --prefix "$(PREFIX)" --allow-unsigned

PREFIX ?= /usr/local
.PHONY: install
-include build/demo.d
