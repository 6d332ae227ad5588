extern "C" const char* demo_settings() {
  return "settings:"
#ifdef __OPTIMIZE__
         " optimised"
#endif
#ifdef NDEBUG
         " NDEBUG"
#endif
#ifdef FLAG
         " FLAG"
#endif
      ;
}
