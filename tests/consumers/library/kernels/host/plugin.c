int demo_plugin(void) { return 3; }
