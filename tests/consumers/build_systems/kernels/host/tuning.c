int demo_block_size(void) { return 128; }
